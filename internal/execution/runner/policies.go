package runner

import (
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/loam-iac/loam/internal/format/archive"
)

// UnpackPolicies makes the directory of a check.Set from a gzipped tar, or an empty one from nil.
func (r *Run) UnpackPolicies(archived io.Reader) (dir string, hasRego bool, err error) {
	if dir, err = os.MkdirTemp(r.spec.PrivateDir, "policies"); err != nil || archived == nil {
		return dir, false, err
	}
	if err := archive.Untar(archived, dir, ConfigurationLimits); err != nil {
		return "", false, err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		hasRego = hasRego || path.Ext(name) == ".rego"
		return err
	})
	return dir, hasRego, err
}
