package diff

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/manifest"
)

// Manifest is a document of a file.
type Manifest struct {
	manifest.Object
	File string
}

// Read takes files, directories with all beneath them, and - for stdin.
func Read(paths []string, stdin io.Reader) (all []Manifest, err error) {
	for _, path := range paths {
		var found []Manifest
		if path == "-" {
			found, err = parse("standard input", stdin)
		} else {
			found, err = readPath(path)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func parse(name string, r io.Reader) (found []Manifest, err error) {
	err = manifest.Each(r, func(o manifest.Object) error {
		found = append(found, Manifest{o, name})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return found, nil
}

func readPath(path string) ([]Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readDirectory(path)
	}
	return parse(path, file)
}

// readDirectory passes over hidden directories, and over files that are not meant as manifests, even if those are not valid.
func readDirectory(dir string) (all []Manifest, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir(), !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		// Without its zeros, UTF-16 reads as ASCII.
		if err != nil || !bytes.Contains(bytes.ReplaceAll(text, []byte{0}, nil), []byte("kind")) {
			return err
		}
		found, err := parse(path, bytes.NewReader(text))
		all = append(all, found...)
		return err
	})
	return all, err
}
