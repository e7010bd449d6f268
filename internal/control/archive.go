package control

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"path/filepath"

	"github.com/loam-iac/loam/internal/model"
)

// checkArchive refuses early what an agent would refuse to unpack. The server itself unpacks nothing.
func checkArchive(archive io.Reader) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return notAnArchive(err)
	}
	content := limited(unzipped, "unpacked configuration", MaxUnpackedArchive)
	entries := tar.NewReader(content)
	for range MaxArchiveEntries + 1 {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes last.
			_, err = io.Copy(io.Discard, content)
			return notAnArchive(err)
		}
		if err != nil {
			return notAnArchive(err)
		}
		if err := checkEntry(entry); err != nil {
			return err
		}
	}
	return model.Invalid("", "the configuration has more than %d entries", MaxArchiveEntries)
}

func checkEntry(entry *tar.Header) error {
	switch {
	case entry.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case entry.Size > MaxUnpackedArchive:
		return model.TooLarge("unpacked configuration", MaxUnpackedArchive)
	case !filepath.IsLocal(entry.Name):
		return model.Invalid("", "archive entry %.200q leaves the configuration's directory", entry.Name)
	case entry.Typeflag == tar.TypeSymlink && (path.IsAbs(entry.Linkname) || !filepath.IsLocal(path.Join(path.Dir(path.Clean(entry.Name)), entry.Linkname))),
		entry.Typeflag == tar.TypeLink && !filepath.IsLocal(entry.Linkname):
		return model.Invalid("", "archive entry %.200q links to %.200q, outside the configuration's directory", entry.Name, entry.Linkname)
	}
	return nil
}

func notAnArchive(err error) error {
	if err == nil || errors.Is(err, model.ErrTooLarge) {
		return err
	}
	return model.Invalid("", "the configuration is not a whole gzipped tar archive: %v", err)
}
