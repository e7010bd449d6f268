package main

import (
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/archive"
)

var releaseLimits = archive.Limits{Bytes: 2 << 30, Entries: 20_000}

// fromRelease downloads, verifies and unpacks a release, once for all the tools in it.
func (in installer) fromRelease(ctx context.Context, r release) (string, error) {
	name := path.Base(r.url)
	id := sha256.Sum256([]byte(r.url))
	dir := filepath.Join(in.dir, "pkg", fmt.Sprintf("%s-%x", name, id[:4]))
	if _, err := os.Stat(dir); err == nil {
		return filepath.Join(dir, r.binDir), nil
	}
	scratch, err := os.MkdirTemp(in.dir, "download-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	file, err := os.Create(filepath.Join(scratch, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := in.download(ctx, r, file); err != nil {
		return "", err
	}
	unpacked := filepath.Join(scratch, "unpacked")
	if err := unpack(file, unpacked); err != nil {
		return "", fmt.Errorf("%s: %w", r.url, err)
	}
	return filepath.Join(dir, r.binDir), os.Rename(unpacked, dir)
}

func (in installer) download(ctx context.Context, r release, w io.Writer) error {
	var list strings.Builder
	if err := in.get(ctx, r.checksums, &list); err != nil {
		return err
	}
	want := findChecksum(list.String(), path.Base(r.url))
	if want == "" {
		return fmt.Errorf("%s has no checksum for %s", r.checksums, path.Base(r.url))
	}
	hash := sha256.New()
	if len(want) == hex.EncodedLen(sha512.Size) {
		hash = sha512.New()
	}
	if err := in.get(ctx, r.url, io.MultiWriter(w, hash)); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, want) {
		return fmt.Errorf("%s has the checksum %s, but %s says %s", r.url, got, r.checksums, want)
	}
	return nil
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

func (in installer) get(ctx context.Context, url string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := in.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, resp.Status)
	}
	_, err = io.Copy(w, io.LimitReader(resp.Body, releaseLimits.Bytes))
	return err
}

func unpack(file *os.File, dir string) error {
	switch name := filepath.Base(file.Name()); {
	case strings.HasSuffix(name, ".zip"):
		return archive.Unzip(file.Name(), dir, releaseLimits)
	case strings.HasSuffix(name, ".tar.gz"):
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return archive.Untar(file, dir, releaseLimits)
	default:
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := file.Chmod(0o755); err != nil {
			return err
		}
		return os.Rename(file.Name(), filepath.Join(dir, name))
	}
}
