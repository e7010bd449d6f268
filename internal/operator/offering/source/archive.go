package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/loam-iac/loam/internal/format/archive"
)

var archiveLimits = archive.Limits{Bytes: maxPackage, Entries: 50_000}

// readArchive returns the configuration files of a directory below the one that the archive's address names.
func (c *client) readArchive(ctx context.Context, at address, dir string) (map[string][]byte, error) {
	scratch, err := os.MkdirTemp("", "loam-offering")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	packed, err := c.saveArchive(ctx, at, scratch)
	if err != nil {
		return nil, err
	}
	unpacked := filepath.Join(scratch, "files")
	if err := archive.Extract(packed, unpacked, archiveLimits); errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("unpacking the version: %w", err)
	} else if err != nil {
		return nil, invalid("unpacking the version: %v", err)
	}
	// Extract has refused any link that leads outside. A * stands for the one directory that many hosts put around the files.
	tree := os.DirFS(unpacked)
	tops, err := fs.Glob(tree, at.dir)
	if err != nil || len(tops) != 1 {
		return nil, invalid("the version's archive has not exactly one directory %s", at.dir)
	}
	return readDirectory(tree, path.Join(tops[0], dir))
}

// saveArchive returns the path of a file whose name tells its format.
func (c *client) saveArchive(ctx context.Context, at address, scratch string) (string, error) {
	link, err := url.Parse(at.location)
	if err != nil {
		return "", invalid("the registry gives no valid address for the version")
	}
	format := "." + cmp.Or(at.query.Get("archive"), path.Base(link.Path))
	if !archive.IsArchive(format) {
		return "", invalid("the registry keeps the version neither in Git nor as a zip or tar.gz archive")
	}
	at.query.Del("archive")
	link.RawQuery = at.query.Encode()
	file, err := os.Create(filepath.Join(scratch, "package"+path.Ext(format)))
	if err != nil {
		return "", err
	}
	_, err = c.download(ctx, link, "the version's archive", file, maxPackage)
	return file.Name(), errors.Join(err, file.Close())
}
