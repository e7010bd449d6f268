// Package engine finds and runs OpenTofu and Terraform. It knows their programs, files and output,
// and nothing of the order in which a run uses them.
package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// The engines' names, which are also the names of their programs.
const (
	Tofu      = "tofu"
	Terraform = "terraform"
)

// banners tell the engines apart, since one is often installed under the other's name.
var banners = map[string]*regexp.Regexp{
	Tofu:      regexp.MustCompile(`(?m)^OpenTofu v(\S+)`),
	Terraform: regexp.MustCompile(`(?m)^Terraform v(\S+)`),
}

// Request asks for an engine.
type Request struct {
	Name string `json:"name"`
	// Version is an exact version, a constraint such as "~> 1.11.0", or "latest".
	Version string `json:"version"`
}

// Engine is an installed program.
type Engine struct {
	Name    string
	Version *version.Version
	Path    string
}

// Exactly returns the request that only this engine meets.
func (e Engine) Exactly() Request { return Request{Name: e.Name, Version: e.Version.String()} }

func (e Engine) String() string { return e.Name + " " + e.Version.String() }

// Locations are where engines are looked for.
type Locations struct {
	// ToolCache holds programs as NAME/VERSION/NAME.
	ToolCache string
	// Path is a list of directories in the format of PATH.
	Path string
}

// DefaultLocations returns LOAM_TOOL_CACHE, or else loam's directory in the user's cache, and PATH.
func DefaultLocations() Locations {
	l := Locations{ToolCache: os.Getenv("LOAM_TOOL_CACHE"), Path: os.Getenv("PATH")}
	if cache, err := os.UserCacheDir(); l.ToolCache == "" && err == nil {
		l.ToolCache = filepath.Join(cache, "loam", "tools")
	}
	return l
}

// Find returns the newest engine that meets the request.
func (l Locations) Find(ctx context.Context, want Request) (Engine, error) {
	if banners[want.Name] == nil {
		return Engine{}, fmt.Errorf("unknown engine %q: use %q or %q", want.Name, Tofu, Terraform)
	}
	var constraint version.Constraints
	if want.Version != "latest" {
		var err error
		if constraint, err = version.NewConstraint(want.Version); err != nil {
			return Engine{}, fmt.Errorf(`%s version %q is not a version, a constraint such as "~> 1.11.0", or "latest"`, want.Name, want.Version)
		}
	}
	for _, e := range l.Installed(ctx, want.Name) {
		if constraint.Check(e.Version) {
			return e, nil
		}
	}
	if err := context.Cause(ctx); err != nil {
		return Engine{}, err
	}
	return Engine{}, l.missing(ctx, want)
}

func (l Locations) missing(ctx context.Context, want Request) error {
	var have []string
	for _, e := range slices.Concat(l.Installed(ctx, Tofu), l.Installed(ctx, Terraform)) {
		have = append(have, e.String())
	}
	if len(have) == 0 {
		have = []string{"none"}
	}
	return fmt.Errorf("%s %s is not installed; installed: %s. Ask for one of those, or put the program on PATH or at %s",
		want.Name, want.Version, strings.Join(slices.Compact(have), ", "), filepath.Join(l.ToolCache, want.Name, "VERSION", want.Name))
}

// Installed lists the working programs of one engine, newest first.
func (l Locations) Installed(ctx context.Context, name string) []Engine {
	var engines []Engine
	seen := map[string]bool{}
	for _, dir := range l.directories(name) {
		path := filepath.Join(dir, name)
		target, err := filepath.EvalSymlinks(path)
		if err != nil || seen[target] || !filepath.IsAbs(path) {
			continue
		}
		seen[target] = true
		if v := versionOf(ctx, name, path); v != nil {
			engines = append(engines, Engine{Name: name, Version: v, Path: path})
		}
	}
	slices.SortStableFunc(engines, func(a, b Engine) int { return b.Version.Compare(a.Version) })
	return engines
}

func (l Locations) directories(name string) []string {
	var dirs []string
	if cache, err := filepath.Abs(filepath.Join(l.ToolCache, name)); l.ToolCache != "" && err == nil {
		versions, _ := os.ReadDir(cache) // Most machines have no tool cache.
		for _, v := range versions {
			dirs = append(dirs, filepath.Join(cache, v.Name()))
		}
	}
	return append(dirs, filepath.SplitList(l.Path)...)
}

// versions remembers each program's answer for as long as its file is unchanged.
var versions sync.Map

func versionOf(ctx context.Context, name, path string) *version.Version {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	file := fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
	if known, ok := versions.Load(file); ok {
		return known.(*version.Version)
	}
	v := askVersion(ctx, name, path)
	if v != nil {
		versions.Store(file, v)
	}
	return v
}

func askVersion(ctx context.Context, name, path string) *version.Version {
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir = "/"
	cmd.Env = []string{"CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + os.DevNull, "PATH=" + os.Getenv("PATH")}
	out, _ := cmd.Output() // A program that does not work has no banner.
	match := banners[name].FindSubmatch(out)
	if match == nil {
		return nil
	}
	v, _ := version.NewVersion(string(match[1]))
	return v
}
