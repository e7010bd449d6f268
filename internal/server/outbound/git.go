package outbound

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
)

// Remote is one repository on a Git host, read with the git program. Nothing is ever checked out.
type Remote struct {
	client *Client
	// home is the connection of the followed repository. connection is the same, or empty for a submodule on another host.
	home, connection model.ConnectionSettings
	keys             model.ConnectionKeySettings
	repository       model.Repository
	// address is where it is, and otherAddress where it is instead if the host does not answer for that one.
	address, otherAddress string
	// scratch is a bare repository, made when first needed.
	scratch string
	fetched []string
}

// Remote returns a repository, which the caller closes.
func (c *Client) Remote(connection model.ConnectionSettings, keys model.ConnectionKeySettings, repository model.Repository) *Remote {
	r := &Remote{client: c, home: connection, connection: connection, keys: keys, repository: repository}
	given := strings.TrimSuffix(connection.BaseURL, "/") + "/" + escapePath(model.RepositoryPath(repository.Identifier))
	// Some hosts need the suffix and others refuse it. Most take both, or redirect to the suffix, which is not followed.
	r.address, r.otherAddress = given+".git", given
	if strings.HasSuffix(given, ".git") {
		r.address, r.otherAddress = r.otherAddress, r.address
	}
	return r
}

func escapePath(name string) string {
	return strings.TrimPrefix((&url.URL{Path: "/" + name}).EscapedPath(), "/")
}

// Close removes what was fetched.
func (r *Remote) Close() error { return os.RemoveAll(r.scratch) }

var shaPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

func (r *Remote) commit(sha, branch string) model.Commit {
	return model.Commit{SHA: sha, Branch: branch, Identifier: r.repository.Identifier, CloneURL: r.address}
}

// Head returns the last commit of the followed branch, without its message.
func (r *Remote) Head(ctx context.Context) (model.Commit, error) {
	branch, ref := r.repository.Branch, "HEAD"
	if branch != "" {
		ref = "refs/heads/" + branch
	}
	listing, err := r.remoteGit(ctx, []string{"ls-remote", "--symref"}, ref)
	if err != nil {
		return model.Commit{}, err
	}
	for line := range strings.Lines(listing) {
		switch value, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); {
		case name != ref:
		case shaPattern.MatchString(value):
			return r.commit(value, branch), nil
		default:
			branch = strings.TrimPrefix(value, "ref: refs/heads/")
		}
	}
	return model.Commit{}, fmt.Errorf("repository %s has no branch %q", r.repository.Identifier, cmp.Or(branch, ref))
}

// Tags returns the commit of each tag.
func (r *Remote) Tags(ctx context.Context) (map[string]string, error) {
	listing, err := r.remoteGit(ctx, []string{"ls-remote", "--tags"})
	tags := map[string]string{}
	for line := range strings.Lines(listing) {
		// An annotated tag is followed by its commit, under the same name with ^{}.
		if sha, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/tags/"); shaPattern.MatchString(sha) {
			tags[strings.TrimSuffix(name, "^{}")] = sha
		}
	}
	return tags, err
}

// ChangedFiles returns the files that differ between two commits. It fails if a submodule does, as any of its files may.
func (r *Remote) ChangedFiles(ctx context.Context, baseSHA string, commit model.Commit) ([]string, error) {
	if err := r.fetch(ctx, baseSHA, commit.SHA); err != nil {
		return nil, err
	}
	listing, err := r.git(ctx, nil, "diff-tree", "-r", "-z", "--raw", baseSHA, commit.SHA)
	if err != nil {
		return nil, err
	}
	var names []string
	// Each change is ":MODE MODE SHA SHA STATUS", and then its path.
	for fields := splitAtNUL(listing); len(fields) >= 2; fields = fields[2:] {
		if strings.Contains(fields[0], ":"+submoduleMode+" ") || strings.Contains(fields[0], " "+submoduleMode+" ") {
			return nil, fmt.Errorf("submodule %s has changed", fields[1])
		}
		names = append(names, fields[1])
	}
	return names, nil
}

func splitAtNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(c rune) bool { return c == 0 })
}

func (r *Remote) fetch(ctx context.Context, shas ...string) error {
	if err := r.makeScratch(ctx); err != nil {
		return err
	}
	for _, sha := range shas {
		if slices.Contains(r.fetched, sha) {
			continue
		}
		if _, err := r.remoteGit(ctx, []string{"fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc"}, sha); err != nil {
			return err
		}
		r.fetched = append(r.fetched, sha)
	}
	return nil
}

func (r *Remote) makeScratch(ctx context.Context) (err error) {
	if r.scratch != "" {
		return nil
	}
	if r.scratch, err = os.MkdirTemp("", "loam-git"); err != nil {
		return err
	}
	if _, err := r.git(ctx, nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(r.scratch, "info"), 0o700); err != nil {
		return err
	}
	// The archive must be what a checkout would be, whatever the repository says about exports.
	return os.WriteFile(filepath.Join(r.scratch, "info", "attributes"), []byte("* -export-ignore -export-subst\n"), 0o600)
}
