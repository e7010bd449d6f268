package outbound

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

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
	// namesOnly fetches commits without the contents of their files.
	namesOnly bool
	// packed is the archive that was made last.
	packed packed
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

// FollowAs gives the commits and the archives from now on one follower's name for the repository, and its rule on submodules.
func (r *Remote) FollowAs(repository model.Repository) { r.repository = repository }

func escapePath(name string) string {
	return strings.TrimPrefix((&url.URL{Path: "/" + name}).EscapedPath(), "/")
}

// Close removes what was fetched.
func (r *Remote) Close() error { return os.RemoveAll(r.scratch) }

var shaPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)

// Commit returns one of the repository's commits, without its message.
func (r *Remote) Commit(sha, branch string) model.Commit {
	return model.Commit{SHA: sha, Branch: branch, Identifier: r.repository.Identifier, CloneURL: r.address}
}

// Branches are those of a repository at one moment.
type Branches struct {
	Default string
	// Heads has the last commit of each.
	Heads map[string]string
}

// listTimeout keeps a host that does not answer from holding up the look at others for long.
const listTimeout = 45 * time.Second

// Branches takes one request.
func (r *Remote) Branches(ctx context.Context) (Branches, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, errors.New("the host has not answered in time"))
	defer cancel()
	listing, err := r.remoteGit(ctx, []string{"ls-remote", "--symref"}, "HEAD", "refs/heads/*")
	branches := Branches{Heads: map[string]string{}}
	for line := range strings.Lines(listing) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch && shaPattern.MatchString(value) {
			branches.Heads[name] = value
		} else if name, isLink := strings.CutPrefix(value, "ref: refs/heads/"); isLink && ref == "HEAD" {
			branches.Default = name
		}
	}
	return branches, err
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

func splitAtNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(c rune) bool { return c == 0 })
}

// fetch gets the files of some commits, unless it has them.
func (r *Remote) fetch(ctx context.Context, shas ...string) error {
	missing := slices.DeleteFunc(slices.Clone(shas), func(sha string) bool { return slices.Contains(r.fetched, sha) })
	if len(missing) == 0 {
		return nil
	}
	return r.fetchDeep(ctx, 1, missing...)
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
