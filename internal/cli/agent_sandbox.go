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

// policy returns nil when the sandbox is off. own are the agent's directories.
func (o *sandboxOptions) policy(host runner.Host, own ...string) (*sandbox.Policy, error) {
	if on, err := sandboxIsOn(o.mode); !on {
		return nil, err
	}
	policy := &sandbox.Policy{Read: o.read, Write: o.write, Hidden: slices.Concat(o.hide, own), Scratch: o.scratch}
	for _, paths := range [][]string{policy.Read, policy.Write, policy.Hidden, policy.Scratch} {
		for i, path := range paths {
			if strings.TrimSpace(path) == "" {
				return nil, errors.New("a list of paths for the sandbox has an empty entry")
			}
			var err error
			if paths[i], err = filepath.Abs(strings.TrimSpace(path)); err != nil {
				return nil, err
			}
		}
	}
	for _, path := range slices.Concat(policy.Read, policy.Write) {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("a path that runs are to be allowed: %w", err)
		}
	}
	return policy.Reading(sandbox.MachinePaths(host.Env)...), nil
}

func sandboxIsOn(mode string) (bool, error) {
	if mode != "on" && mode != "off" {
		return false, fmt.Errorf("--sandbox is on or off, not %q", mode)
	}
	return mode == "on", nil
}
