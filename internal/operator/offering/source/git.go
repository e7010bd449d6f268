package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// read returns the commit that the ref names, and the configuration files of one of its directories.
// Nothing is checked out, so no hook or filter runs, and git resolves links within the commit alone.
func (r repository) read(ctx context.Context, dir string, secret map[string][]byte) (commit string, files map[string][]byte, err error) {
	scratch, err := os.MkdirTemp("", "loam-offering")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	g := &git{dir: scratch}
	if err := g.authenticate(r, secret); err != nil {
		return "", nil, err
	}
	if commit, err = g.fetch(ctx, r); err == nil {
		files, err = g.readFiles(ctx, commit, dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("reading %s: %w", r.remote, err)
	}
	return commit, files, nil
}

// fetch returns the commit.
func (g *git) fetch(ctx context.Context, r repository) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go limitSize(ctx, g.dir, stop)
	if _, err := g.run(ctx, "", "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	fetch := func(args ...string) error {
		_, err := g.run(ctx, "", append([]string{"fetch", "--quiet", "--no-tags", "--no-auto-gc"}, args...)...)
		return err
	}
	ref, revision := cmp.Or(r.ref, "HEAD"), "FETCH_HEAD"
	err := fetch("--depth=1", "--", r.remote, ref)
	if says(err, "does not support shallow") {
		err = fetch("--", r.remote, ref)
	}
	if commitish.MatchString(ref) && says(err, noSuchRef...) {
		// No host gives a commit by the start of its name, and some give none by its whole name.
		revision, err = ref, fetch("--", r.remote, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
	}
	missing := invalid("the repository has no branch, tag or commit %q", ref)
	if says(err, noSuchRef...) {
		return "", missing
	}
	if err != nil {
		return "", explain(err)
	}
	commit, err := g.find(ctx, revision+"^{commit}", "commit")
	if err == nil && commit == "" {
		return "", missing
	}
	return commit, err
}

// limitSize stops a fetch that fills the disk, for which git has no setting.
func limitSize(ctx context.Context, dir string, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if sizeOf(dir) > maxPackage {
			stop(invalid("the repository is larger than %d MiB", maxPackage>>20))
		}
	}
}

func sizeOf(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error { // Files come and go while git works.
		if info != nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// find returns the ID of an object, or nothing if there is none of that name and type.
func (g *git) find(ctx context.Context, name, objectType string) (string, error) {
	answer, err := g.run(ctx, name+"\n", "cat-file", "--batch-check", "--follow-symlinks")
	if fields := strings.Fields(answer); len(fields) == 3 && fields[1] == objectType {
		return fields[0], err
	}
	return "", err
}

func (g *git) readFiles(ctx context.Context, commit, dir string) (map[string][]byte, error) {
	tree := commit
	if dir != "." {
		var err error
		if tree, err = g.find(ctx, commit+":"+dir, "tree"); err != nil {
			return nil, err
		}
		if tree == "" {
			return nil, invalid("commit %.7s has no directory %s; submodules and links out of the repository are not followed", commit, dir)
		}
	}
	listing, err := g.run(ctx, "", "ls-tree", "-z", "--name-only", tree)
	if err != nil {
		return nil, err
	}
	var names []string
	var request strings.Builder
	for name := range strings.SplitSeq(listing, "\x00") {
		if !tffile.IsConfiguration(name) {
			continue
		}
		if strings.ContainsAny(name, "\n\r") {
			return nil, invalid("the name of the file %.100q has a line break", name)
		}
		names = append(names, name)
		fmt.Fprintf(&request, "%s:%s\n", commit, path.Join(dir, name))
	}
	batch, err := g.run(ctx, request.String(), "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	return splitBatch(batch, names, dir)
}

// splitBatch reads the answers of git cat-file. Each is a line that ends with a size, so many bytes, and a line break.
func splitBatch(batch string, names []string, dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		header, rest, _ := strings.Cut(batch, "\n")
		size, err := strconv.Atoi(header[strings.LastIndexByte(header, ' ')+1:])
		if err != nil || size >= len(rest) {
			return nil, invalid("%s is not a file", name)
		}
		if strings.HasPrefix(header, "symlink ") {
			return nil, invalid("%s is a link that leads out of the repository", name)
		}
		if strings.Contains(header, " blob ") {
			files[name] = []byte(rest[:size])
		}
		batch = rest[size+1:]
	}
	if len(files) == 0 {
		return nil, noFiles(dir)
	}
	return files, nil
}
