package outbound

import (
	"context"
	"fmt"
	"strings"
)

// depths are how many commits of history are fetched, one after the other, to find where two branches part.
var depths = []int{50, 5000}

// Changes is what tells two commits apart.
type Changes struct {
	Files []string
	// Unknown is true if any file may differ, as when a submodule has moved.
	Unknown bool
	// Behind is true of a pull request whose target has commits that it lacks.
	Behind bool
}

// ChangesBetween compares two commits.
func (r *Remote) ChangesBetween(ctx context.Context, base, sha string) (Changes, error) {
	if err := r.fetch(ctx, base, sha); err != nil {
		return Changes{Unknown: true}, err
	}
	listing, err := r.git(ctx, nil, "diff-tree", "-r", "-z", "--raw", "--no-renames", base, sha)
	if err != nil {
		return Changes{Unknown: true}, err
	}
	var changes Changes
	// Each change is ":MODE MODE SHA SHA STATUS", and then its path.
	for fields := splitAtNUL(listing); len(fields) >= 2; fields = fields[2:] {
		if strings.Contains(fields[0], ":"+submoduleMode+" ") || strings.Contains(fields[0], " "+submoduleMode+" ") {
			return Changes{Unknown: true}, nil
		}
		changes.Files = append(changes.Files, fields[1])
	}
	return changes, nil
}

// ChangesOfBranch returns what a commit has changed since it parted from the target, as hosts show it in a pull request.
func (r *Remote) ChangesOfBranch(ctx context.Context, target, sha string) (Changes, error) {
	base, err := r.MergeBase(ctx, target, sha)
	if err != nil || base == "" {
		return Changes{Unknown: true}, err
	}
	r.fetched = append(r.fetched, base)
	changes, err := r.ChangesBetween(ctx, base, sha)
	changes.Behind = base != target
	return changes, err
}

// ChangesOfFork is ChangesOfBranch for a commit that anybody may have made. It asks the host for the names of the files alone.
func (r *Remote) ChangesOfFork(ctx context.Context, target, sha string) (Changes, error) {
	apart := &Remote{
		client: r.client, home: r.home, connection: r.connection, keys: r.keys, repository: r.repository, address: r.address, namesOnly: true,
	}
	defer apart.Close()
	apart.keys.KnownHosts = r.trustedHosts()
	return apart.ChangesOfBranch(ctx, target, sha)
}

// MergeBase returns the last commit that two have in common, or nothing if they have none within reach.
func (r *Remote) MergeBase(ctx context.Context, a, b string) (string, error) {
	for _, depth := range depths {
		if err := r.fetchDeep(ctx, depth, a, b); err != nil {
			return "", err
		}
		if base, err := r.git(ctx, nil, "merge-base", a, b); err == nil || ctx.Err() != nil {
			return strings.TrimSpace(base), err
		}
	}
	return "", nil
}

// fetchDeep is one request. Its refs let the next leave out what this one has brought.
func (r *Remote) fetchDeep(ctx context.Context, depth int, shas ...string) error {
	if err := r.makeScratch(ctx); err != nil {
		return err
	}
	command := []string{"fetch", "--quiet", fmt.Sprint("--depth=", depth), "--no-tags", "--no-auto-gc", "--no-recurse-submodules"}
	if r.namesOnly {
		command = append(command, "--filter=blob:none")
	}
	refs := make([]string, len(shas))
	for i, sha := range shas {
		refs[i] = sha + ":refs/fetched/" + sha
	}
	if _, err := r.remoteGit(ctx, command, refs...); err != nil {
		return err
	}
	r.fetched = append(r.fetched, shas...)
	return nil
}
