package module

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/local/statedir"
)

// An apply may write files beside its configuration, such as a key. The configuration is a copy, so
// they are kept here, by their places relative to what was copied, and put into each later copy.
func (l layout) generated() string { return l.path("files") }

// beforeApply lists the files of the copy that no apply wrote.
func (l layout) beforeApply() string { return l.path("run", "before-apply.json") }

type listing struct {
	Dir   string          `json:"dir"`
	Files map[string]bool `json:"files"`
}

// filesIn lists the files in a directory, but for the engine's own and those that it would load.
func filesIn(dir string) (map[string]bool, error) {
	files := map[string]bool{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".terraform":
			return fs.SkipDir
		case entry.Type().IsRegular() && !tffile.IsConfiguration(name) && !strings.HasSuffix(name, ".tfstate"):
			files[name] = true
		}
		return nil
	})
	return files, err
}

// restoreGenerated returns the files that it added to the copy. One of the source's own wins.
func restoreGenerated(dir layout, copied string) (map[string]bool, error) {
	files, err := filesIn(dir.generated())
	for name := range files {
		if target := filepath.Join(copied, name); exists(target) {
			delete(files, name)
		} else {
			err = errors.Join(err, source.CopyFile(filepath.Join(dir.generated(), name), target))
		}
	}
	return files, err
}

func noteFilesBeforeApply(dir layout, copied string, restored map[string]bool) error {
	files, err := filesIn(copied)
	if err != nil {
		return err
	}
	for name := range restored {
		delete(files, name)
	}
	within, err := filepath.Rel(dir.run(), copied)
	if err != nil {
		return err
	}
	return statedir.WriteJSON(dir.beforeApply(), listing{within, files})
}

// keepGenerated does nothing for a run that applied nothing. It can be repeated after a crash.
func keepGenerated(dir layout) error {
	var before listing
	text, err := statedir.ReadIfThere(dir.beforeApply())
	if text == nil {
		return err
	}
	if err := json.Unmarshal(text, &before); err != nil {
		return err
	}
	copied := filepath.Join(dir.run(), before.Dir)
	after, err := filesIn(copied)
	if err != nil {
		return err
	}
	err = os.RemoveAll(dir.generated())
	for name := range after {
		if !before.Files[name] {
			err = errors.Join(err, source.CopyFile(filepath.Join(copied, name), filepath.Join(dir.generated(), name)))
		}
	}
	return err
}
