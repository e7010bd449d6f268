// Package engine finds and runs OpenTofu and Terraform. It knows their programs, files and output,
// and nothing of the order in which a run uses them.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/loam-iac/loam/internal/execution/tools"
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

// Find returns the newest installed engine that meets the request.
func (l Locations) Find(ctx context.Context, want Request) (Engine, error) {
	l.Installer.OnDemand = false
	return l.Get(ctx, want)
}

// Get is Find, but where no engine meets the request, it installs one if the installer may.
func (l Locations) Get(ctx context.Context, want Request) (Engine, error) {
	if banners[want.Name] == nil {
		return Engine{}, fmt.Errorf("unknown engine %q: use %q or %q", want.Name, Tofu, Terraform)
	}
	wanted, err := tools.ParseWanted(want.Version)
	if err != nil {
		return Engine{}, fmt.Errorf("%s %w", want.Name, err)
	}
	for _, e := range l.Installed(ctx, want.Name) {
		if wanted.Accepts(e.Version) {
			return e, nil
		}
	}
	if err := context.Cause(ctx); err != nil {
		return Engine{}, err
	}
	if !l.Installer.OnDemand {
		return Engine{}, fmt.Errorf(`%s. Downloads are off, so ask for one of those, put the program on PATH, or use "loam tools install"`,
			l.missing(ctx, want))
	}
	installed, err := l.Installer.Install(ctx, tools.Tool(want.Name), wanted)
	if err != nil {
		return Engine{}, fmt.Errorf("%s. It could not be fetched: %w", l.missing(ctx, want), err)
	}
	v := l.versionOf(ctx, want.Name, installed.Path)
	if v == nil || !wanted.Accepts(v) {
		return Engine{}, cmp.Or(context.Cause(ctx),
			fmt.Errorf(`%s does not run, or is not %s; see "loam tools remove"`, installed.Path, installed))
	}
	return Engine{Name: want.Name, Version: v, Path: installed.Path}, nil
}

func (l Locations) missing(ctx context.Context, want Request) string {
	var have []string
	for _, e := range slices.Concat(l.Installed(ctx, Tofu), l.Installed(ctx, Terraform)) {
		have = append(have, e.String())
	}
	return fmt.Sprintf("%s %s is not installed; installed: %s",
		want.Name, want.Version, cmp.Or(strings.Join(slices.Compact(have), ", "), "none"))
}

// Installed lists the working programs of one engine, newest first.
func (l Locations) Installed(ctx context.Context, name string) []Engine {
	var engines []Engine
	seen := map[string]bool{}
	for _, path := range l.candidates(name) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || seen[target] {
			continue
		}
		seen[target] = true
		if v := l.versionOf(ctx, name, path); v != nil {
			engines = append(engines, Engine{Name: name, Version: v, Path: path})
		}
	}
	slices.SortStableFunc(engines, func(a, b Engine) int { return b.Version.Compare(a.Version) })
	return engines
}
