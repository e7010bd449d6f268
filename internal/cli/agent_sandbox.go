package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// sandboxOptions are the agent's flags that say what runs may reach.
type sandboxOptions struct {
	mode                       string
	read, write, hide, scratch []string
}

func (o *sandboxOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.mode, "sandbox", "on", "on, or off to let each run reach all that the agent can, its token included")
	flags.StringSliceVar(&o.read, "allow-read", nil, "more paths that runs may read")
	flags.StringSliceVar(&o.write, "allow-write", nil, "paths that all runs may read and write")
	flags.StringSliceVar(&o.hide, "hide", nil, "paths that runs may not reach, though they lie within an allowed one")
	flags.StringSliceVar(&o.scratch, "scratch", nil, "directories of this agent alone, which runs may write and it empties after each job")
}

// policy returns nil when the sandbox is off. own are the agent's directories, as absolute paths.
func (o *sandboxOptions) policy(host runner.Host, own ...string) (*sandbox.Policy, error) {
	if on, err := sandboxIsOn(o.mode); !on {
		return nil, err
	}
	read, readErr := sandboxPaths("--allow-read", o.read, own)
	write, writeErr := sandboxPaths("--allow-write", o.write, own)
	scratch, scratchErr := sandboxPaths("--scratch", o.scratch, own)
	hide, hideErr := sandboxPaths("--hide", o.hide, nil)
	if err := errors.Join(readErr, writeErr, scratchErr, hideErr); err != nil {
		return nil, err
	}
	policy := &sandbox.Policy{Read: read, Write: write, Hidden: slices.Concat(hide, own), Scratch: scratch}
	return policy.Reading(sandbox.MachinePaths(host.Env)...), nil
}

// sandboxPaths returns a flag's paths as absolute ones. Each must exist, since a misspelt one would neither open nor hide what
// was meant, and none may lie within a closed directory.
func sandboxPaths(flag string, given, closed []string) (paths []string, err error) {
	for _, path := range given {
		if path = strings.TrimSpace(path); path == "" {
			return nil, fmt.Errorf("%s has an empty entry", flag)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		for _, dir := range closed {
			if sandbox.Covers(dir, path) {
				return nil, fmt.Errorf("%s %s would open the agent's own %s, which holds other runs' secrets and programs", flag, path, dir)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func sandboxIsOn(mode string) (bool, error) {
	if mode != "on" && mode != "off" {
		return false, fmt.Errorf("--sandbox is on or off, not %q", mode)
	}
	return mode == "on", nil
}
