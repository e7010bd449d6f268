// Package tools installs the programs and providers that loam runs, each version in a directory of its own.
package tools

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// Tool is the name of a program, or a provider's address in full: HOST/NAMESPACE/TYPE.
type Tool string

const defaultRegistry = "registry.opentofu.org"

var providerAddress = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(:\d+)?(/[a-z0-9][a-z0-9_-]*){2}$`)

// Parse reads a program's name or a provider's address, whose host may be left out.
func Parse(name string) (Tool, error) {
	name = strings.ToLower(name)
	if strings.Count(name, "/") == 1 {
		name = defaultRegistry + "/" + name
	}
	if _, known := programs[Tool(name)]; !known && !providerAddress.MatchString(name) {
		return "", fmt.Errorf("there is no tool %q; name a provider as [HOST/]NAMESPACE/TYPE, or one of %s",
			name, strings.Join(Programs(), ", "))
	}
	return Tool(name), nil
}

// Programs lists the programs that can be installed.
func Programs() (names []string) {
	for _, t := range slices.Sorted(maps.Keys(programs)) {
		names = append(names, string(t))
	}
	return names
}

// IsProvider tells a provider from a program.
func (t Tool) IsProvider() bool { return strings.Contains(string(t), "/") }

// executable is the name of the file that is run. An engine finds a provider by how its name begins.
func (t Tool) executable() string {
	if t.IsProvider() {
		return "terraform-provider-" + filepath.Base(string(t))
	}
	return string(t)
}

// Platform is a system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

// Here is the platform that loam runs on.
var Here = Platform{runtime.GOOS, runtime.GOARCH}

func (p Platform) String() string { return p.OS + "_" + p.Arch }

// Wanted is an exact version, a constraint, or the latest release.
type Wanted struct {
	text       string
	exact      *version.Version
	constraint version.Constraints
}

// ParseWanted reads a version, a constraint such as "~> 1.11.0", or "latest".
func ParseWanted(text string) (w Wanted, err error) {
	if w.text = text; text == "latest" {
		return w, nil
	}
	if w.constraint, err = version.NewConstraint(text); err != nil {
		return w, fmt.Errorf(`version %q is not a version, a constraint such as "~> 1.11.0", or "latest"`, text)
	}
	w.exact, _ = version.NewVersion(strings.Trim(text, "= ")) // It stays nil for a range.
	return w, nil
}

// Accepts tells whether a version will do.
func (w Wanted) Accepts(v *version.Version) bool { return w.constraint.Check(v) }

func (w Wanted) String() string { return w.text }

func newestFirst(a, b *version.Version) int { return b.Compare(a) }
