package source

import (
	"io/fs"
	"os"
	"path"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/format/tffile"
)

// ReadDirectory returns the configuration files of a module on this machine, as Module.Files has them.
func ReadDirectory(dir string) (map[string][]byte, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	return readDirectory(os.DirFS(dir), ".")
}

func readDirectory(tree fs.FS, dir string) (map[string][]byte, error) {
	entries, err := fs.ReadDir(tree, dir)
	if archive.LeadsNowhere(err) {
		return nil, invalid("the package has no directory %s", dir)
	}
	if err != nil {
		return nil, err
	}
	files, total := map[string][]byte{}, int64(0)
	for _, entry := range entries {
		if !tffile.IsConfiguration(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(tree, name)
		if archive.LeadsNowhere(err) || err == nil && !info.Mode().IsRegular() {
			continue
		}
		if err != nil {
			return nil, err
		}
		if total += info.Size(); total > maxFiles {
			return nil, tooManyFiles()
		}
		if files[entry.Name()], err = fs.ReadFile(tree, name); err != nil {
			return nil, err
		}
	}
	if len(files) == 0 {
		return nil, noFiles(dir)
	}
	return files, nil
}

func noFiles(dir string) error {
	if dir == "." {
		return invalid("the top directory has no .tf or .tofu files")
	}
	return invalid("the directory %s has no .tf or .tofu files", dir)
}

func tooManyFiles() error {
	return invalid("the module's configuration files are larger than %d MiB together", maxFiles>>20)
}
