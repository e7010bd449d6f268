package outbound

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/server/model"
)

// ErrNoDirectory means that a commit lacks the directory that was asked for.
var ErrNoDirectory = errors.New("the commit has no such directory")

// Archive returns a commit's files, or those of one directory, as a gzipped tar. They are what a clone with its
// submodules and its files in Git LFS would have. It fills in the commit's message.
// It packs a commit only once for those who ask for it one after the other.
func (r *Remote) Archive(ctx context.Context, commit *model.Commit, dir string) (io.ReadCloser, error) {
	if of := fmt.Sprintf("%s %v %s", commit.SHA, r.repository.RefusesSubmodules, dir); r.packed.of != of {
		r.packed = packed{of: of}
		r.packed.message, r.packed.err = r.pack(ctx, commit.SHA, dir)
	}
	if r.packed.err != nil {
		return nil, r.packed.err
	}
	commit.Message = r.packed.message
	return os.Open(filepath.Join(r.scratch, archiveFile))
}

const archiveFile = "archive.tar.gz"

// packed is what came of making an archive.
type packed struct {
	of, message string
	err         error
}

func (r *Remote) pack(ctx context.Context, sha, dir string) (message string, err error) {
	if err := r.fetch(ctx, sha); err != nil {
		return "", err
	}
	subject, err := r.git(ctx, nil, "log", "-1", "--format=%s", sha)
	if err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(r.scratch, archiveFile))
	if err != nil {
		return "", err
	}
	zipped := gzip.NewWriter(file)
	p := &packer{entries: tar.NewWriter(zipped), dir: dir}
	err = p.addCommit(ctx, checkout{Remote: r, sha: sha})
	if err == nil && dir != "" && !p.foundDir {
		err = fmt.Errorf("%w: %s", ErrNoDirectory, dir)
	}
	if err == nil {
		err = errors.Join(p.entries.Close(), zipped.Close())
	}
	return strings.ToValidUTF8(fmt.Sprintf("%.1000s", strings.TrimSpace(subject)), "?"), errors.Join(err, file.Close())
}

// checkout is one commit of the repository or of a submodule, with its place in the whole.
type checkout struct {
	*Remote
	sha, place string
}

// packer writes the files of several checkouts into one archive.
type packer struct {
	entries *tar.Writer
	// dir is the directory that becomes the archive's root. It is empty for the whole repository.
	dir        string
	foundDir   bool
	bytes      int64
	submodules int
}

// below returns a path's place within a directory, which is empty for the directory itself.
func below(dir, name string) (rest string, is bool) {
	if dir == "" || dir == name {
		return name[len(dir):], true
	}
	return strings.CutPrefix(name, dir+"/")
}

func (p *packer) addCommit(ctx context.Context, c checkout) error {
	pointers, err := p.addFiles(ctx, c)
	if err != nil {
		return err
	}
	if err := p.addLargeFiles(ctx, c, pointers); err != nil {
		return err
	}
	return p.addSubmodules(ctx, c)
}

// addFiles adds what git itself holds of a commit. It leaves out and returns the files that read like Git LFS pointers.
func (p *packer) addFiles(ctx context.Context, c checkout) ([]pointer, error) {
	// The whole commit is named, as attributes such as eol may be set above the directory.
	args := []string{"archive", "--format=tar", c.sha}
	if dir, within := below(c.place, p.dir); within && dir != "" {
		if kind, _ := c.git(ctx, nil, "cat-file", "-t", c.sha+":"+dir); kind == "tree\n" {
			args = append(args, "--", dir)
		}
	}
	ctx, stop := context.WithCancel(ctx)
	stream, sink := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		sink.CloseWithError(c.run(ctx, sink, nil, "git", args...))
	}()
	defer func() {
		stop()
		stream.Close()
		<-ended
	}()
	pointers, err := p.copyEntries(c, tar.NewReader(stream))
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // git's own failure comes last.
	}
	return pointers, err
}

func (p *packer) copyEntries(c checkout, from *tar.Reader) (pointers []pointer, err error) {
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return pointers, nil
		}
		if err != nil {
			return nil, err
		}
		file := path.Clean(header.Name)
		name, wanted := below(p.dir, path.Join(c.place, file))
		if !wanted || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if name == "" {
			p.foundDir = header.Typeflag == tar.TypeDir
			continue
		}
		entry := tar.Header{
			Name: name, Typeflag: header.Typeflag, Linkname: header.Linkname, Mode: header.Mode, Size: header.Size, ModTime: header.ModTime,
		}
		var content io.Reader = from
		if entry.Size > 0 && entry.Size <= maxPointer {
			text, err := io.ReadAll(from)
			if err != nil {
				return nil, err
			}
			if found, is := readPointer(file, entry, string(text)); is {
				pointers = append(pointers, found)
				continue
			}
			content = strings.NewReader(string(text))
		}
		if err := p.add(entry, content); err != nil {
			return nil, err
		}
	}
}

func (p *packer) add(entry tar.Header, content io.Reader) error {
	// The files must not fill the disk before they are checked.
	if entry.Size > archive.Uploads.Bytes-p.bytes {
		return model.TooLarge("unpacked configuration", archive.Uploads.Bytes)
	}
	p.bytes += entry.Size
	if err := p.entries.WriteHeader(&entry); err != nil {
		return err
	}
	_, err := io.Copy(p.entries, content)
	return err
}
