// Package source gets a module's files: from a directory, from an archive, or through the engine from
// anywhere that a module block can name, such as Git or a registry.
package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/format/archive"
)

// limits bound a source's files.
var limits = runner.ConfigurationLimits

// Source locates a root module.
type Source struct {
	// Address is a directory, an archive, or the source of a module block. Empty means ".".
	Address string `json:"source,omitempty"`
	// Version is a constraint, for an address in a registry.
	Version string `json:"version,omitempty"`
	// Path is the root module's place within the source.
	Path string `json:"sourcePath,omitempty"`
}

// OnDisk returns the directory or archive that the address names, seen from base. It is empty for a remote address.
func (s Source) OnDisk(base string) string {
	if filepath.IsAbs(s.Address) {
		return s.Address
	}
	path := filepath.Join(base, s.Address)
	isPath := strings.HasPrefix(s.Address, ".") ||
		!strings.ContainsAny(s.Address, ":?") && (archive.IsArchive(s.Address) || strings.Count(s.Address, "/") < 2)
	if _, err := os.Stat(path); err == nil || isPath {
		return path
	}
	return ""
}

var credential = regexp.MustCompile(
	`://(?:[^/@:]*:([^/@]+)|([^/@:]{16,}))@|(?i)[?&][^=&]*(?:key|token|secret|sig|credential)[^=&]*=([^&]+)`)

// Secrets returns the passwords and tokens in the address.
func (s Source) Secrets() (secrets []string) {
	for _, match := range credential.FindAllStringSubmatch(s.Address, -1) {
		secrets = append(secrets, match[1]+match[2]+match[3])
	}
	return secrets
}

func (s Source) String() string {
	text := cmp.Or(s.Address, ".")
	for _, secret := range s.Secrets() {
		text = strings.ReplaceAll(text, secret, "***")
	}
	if s.Version != "" {
		text += " " + s.Version
	}
	if s.Path != "" {
		text += ", path " + s.Path
	}
	return text
}

// Tree is a source's files on this machine.
type Tree struct {
	Dir string
	// Within is the directory of Dir that the source's address points to.
	Within string
}

// Unpack extracts an archive into a new directory.
func Unpack(file, dir string) (Tree, error) {
	if !archive.IsArchive(file) {
		return Tree{}, fmt.Errorf("%s is not a directory, a .zip, a .tar.gz or a .tgz", file)
	}
	if err := archive.Extract(file, dir, limits); err != nil {
		return Tree{}, fmt.Errorf("%s: %w", file, err)
	}
	return Tree{Dir: dir}, nil
}

// Fetch has the engine get a remote source through a run of its own, and moves the files to a new directory.
func (s Source) Fetch(ctx context.Context, run *runner.Run, engine runner.EngineRequest, dir string) (Tree, error) {
	const call = "source"
	found, err := run.FetchModule(ctx, runner.PlanRequest{Engine: engine}, call, s.Address, s.Version)
	// The engine reads what it fetched as a child module, which a root module need not be fit for.
	if found == "" || ctx.Err() != nil {
		return Tree{}, cmp.Or(err, context.Cause(ctx))
	}
	top := filepath.Join(".terraform", "modules", call)
	within, err := filepath.Rel(top, found)
	if err != nil {
		return Tree{}, err
	}
	if err := os.Rename(filepath.Join(run.ConfigDir(), top), dir); err != nil {
		return Tree{}, err
	}
	return Tree{dir, within}, nil
}

// Root returns the directory of the root module at path. An archive often wraps all in one directory, which path may leave out.
func (t Tree) Root(path string) (string, error) {
	top := filepath.Join(t.Dir, t.Within)
	root := filepath.Join(top, path)
	if entries, _ := os.ReadDir(top); len(entries) == 1 && entries[0].IsDir() && (root == top || !isDir(root)) {
		root = filepath.Join(top, entries[0].Name(), path)
	}
	return root, CheckRoot(root, path)
}

// CheckRoot makes sure that a path has led to a directory within its source.
func CheckRoot(root, path string) error {
	if !filepath.IsLocal(filepath.Clean(path)) || !isDir(root) {
		return fmt.Errorf("sourcePath %q is not a directory within the source", path)
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
