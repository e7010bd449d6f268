package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
)

var releaseLimits = archive.Limits{Bytes: 2 << 30, Entries: 20_000}

// Unpack downloads and verifies a release, and returns the directory within scratch that has its files.
func (c *Client) Unpack(ctx context.Context, r Release, scratch string) (string, error) {
	list, err := c.get(ctx, r.Checksums)
	if err != nil {
		return "", err
	}
	if r.Signature != "" {
		if err := c.verify(ctx, r, list); err != nil {
			return "", err
		}
	}
	name := cmp.Or(r.Name, path.Base(r.URL))
	checksum := findChecksum(string(list), name)
	if checksum == "" {
		return "", fmt.Errorf("%s has no checksum for %s", shown(r.Checksums), name)
	}
	location, err := c.locate(r.URL)
	if err != nil {
		return "", err
	}
	return c.unpack(ctx, location, checksum, scratch)
}

// findChecksum reads the output of sha256sum or sha512sum, or a file that holds one bare sum.
func findChecksum(list, name string) string {
	if fields := strings.Fields(list); len(fields) == 1 {
		return fields[0]
	}
	for line := range strings.Lines(list) {
		if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return fields[0]
		}
	}
	return ""
}

// unpack takes a URL or a file, which is an archive or else a bare program.
func (c *Client) unpack(ctx context.Context, location, checksum, scratch string) (string, error) {
	name := path.Base(shown(location))
	file, dir := filepath.Join(scratch, "download-"+name), filepath.Join(scratch, "unpacked")
	if err := c.download(ctx, location, checksum, file); err != nil {
		return "", err
	}
	if !archive.IsArchive(name) {
		return dir, errors.Join(os.Mkdir(dir, 0o755), os.Rename(file, filepath.Join(dir, name)))
	}
	if err := archive.Extract(file, dir, releaseLimits); err != nil {
		return "", fmt.Errorf("%s: %w", shown(location), err)
	}
	return dir, nil
}

func (c *Client) download(ctx context.Context, location, checksum, to string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if len(checksum) == hex.EncodedLen(sha512.Size) {
		hash = sha512.New()
	}
	var last Transfer
	err = read(ctx, location, io.MultiWriter(file, hash), releaseLimits.Bytes, func(done, total int64) {
		if c.Progress != nil {
			last = Transfer{Name: path.Base(shown(location)), Done: done, Total: total}
			c.Progress(last)
		}
	})
	if last.Ended = true; last.Name != "" {
		c.Progress(last)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); checksum != "" && !strings.EqualFold(got, checksum) {
		return fmt.Errorf("%s has the checksum %s, but should have %.128s", shown(location), got, checksum)
	}
	return nil
}
