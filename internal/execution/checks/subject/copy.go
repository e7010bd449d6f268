package subject

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/format/tffile"
)

// Copy is the configuration as a program should see it: only the files that the engine loads, under names
// that every program knows, with the plan's variables beside it.
type Copy struct {
	config *Config
	// Dir is for the program's own files.
	Dir string
	// Variables is the path of a .tfvars.json file from the root module on. The programs would split a whole path at its commas.
	Variables string
}

// Copy makes a copy with the given configuration files. Ignore comments are disarmed unless they are to count.
func (s *Subject) Copy(files []*File, comments bool) (*Copy, error) {
	dir, err := os.MkdirTemp(s.Scratch, "copy")
	if err != nil {
		return nil, err
	}
	c, variables := &Copy{config: s.Config, Dir: dir}, filepath.Join(dir, "run.tfvars.json")
	c.Variables, err = filepath.Rel(c.Path(s.Config.Root), variables)
	if err := errors.Join(err, c.linkOtherFiles(), jsonfile.Write(variables, s.Plan.variables)); err != nil {
		return nil, err
	}
	disarm := strings.NewReplacer("tfsec:", "tfsec_", "trivy:", "trivy_", "tflint-ignore", "tflint_ignore")
	for _, file := range files {
		text := string(file.Text)
		if !comments {
			text = disarm.Replace(text)
		}
		to := c.Of(file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, []byte(text), 0o600)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Path returns where the copy has a path of the configuration.
func (c *Copy) Path(name string) string { return filepath.Join(c.Dir, "config", name) }

// Of returns where the copy has a configuration file.
func (c *Copy) Of(file *File) string { return c.Path(nameInCopy(file)) }

func nameInCopy(file *File) string { return tffile.ConfigSuffix.ReplaceAllString(file.Path, ".tf$2") }

// linkOtherFiles brings what file() and templatefile() may read.
func (c *Copy) linkOtherFiles() error {
	return fs.WalkDir(os.DirFS(c.config.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			if !entry.Type().IsRegular() || tffile.ConfigSuffix.MatchString(name) {
				return nil
			}
			return os.Link(filepath.Join(c.config.Dir, name), c.Path(name))
		case entry.Name() == ".git" || strings.HasSuffix(name, ".terraform/providers"):
			return fs.SkipDir
		}
		return os.Mkdir(c.Path(name), 0o700)
	})
}

// Original finds the file that a program, run in the copy's directory from, has named. It is nil for any other file.
func (c *Copy) Original(from, name string) *File {
	name = filepath.ToSlash(name)
	// Scanners put a remote module's source before the path of its file.
	if at := strings.Index(name, "/.terraform/modules/"); at >= 0 {
		from, name = c.config.Root, name[at+1:]
	} else if inside, is := strings.CutPrefix(name, c.Path("")+"/"); is {
		from, name = "", inside
	}
	for _, file := range c.config.Files {
		if nameInCopy(file) == path.Join(from, name) {
			return file
		}
	}
	return nil
}
