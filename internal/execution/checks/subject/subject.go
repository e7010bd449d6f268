// Package subject is what the checks look at: an initialised configuration, its plan, and the machine's programs.
package subject

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Machine is what a machine offers to the checks of all its runs.
type Machine struct {
	// Cache, if set, keeps price lists and what was learnt from providers' schemas.
	Cache string
	// PricingURL serves AWS's price lists. Without it none is downloaded.
	PricingURL string
	// Env are the settings of the check programs, as KEY=value. The engine does not get them.
	Env []string
}

// MachineFromEnvironment describes this machine. Its cache is within that of loam's tools.
func MachineFromEnvironment(toolCache string) Machine {
	m := Machine{PricingURL: "https://pricing.us-east-1.amazonaws.com"}
	if toolCache != "" {
		m.Cache = filepath.Join(toolCache, ".checks")
	}
	if mirror := os.Getenv("LOAM_AWS_PRICING_URL"); mirror != "" {
		m.PricingURL = strings.TrimRight(mirror, "/")
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains([]string{"HOME", "GITHUB_TOKEN", "TFLINT_PLUGIN_DIR"}, name) || strings.HasPrefix(name, "INFRACOST_") {
			m.Env = append(m.Env, entry)
		}
	}
	return m
}

// Subject is one plan under check. Checks share it, and do not change it.
type Subject struct {
	Machine
	Config *Config
	Plan   *Plan
	Run    check.RunInfo
	// Workspace is the value of terraform.workspace.
	Workspace string
	// RunEnv are the run's own environment variables, which the module's author controls.
	RunEnv []string
	// Scratch is a directory that the caller removes.
	Scratch string
	// Find returns the path of an installed program.
	Find func(name string) (string, error)
	// Sandbox, if set, is what every program may reach.
	Sandbox *sandbox.Policy
}

// Getenv returns the last value that env has for a name.
func Getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if found, is := strings.CutPrefix(entry, name+"="); is {
			value = found
		}
	}
	return value
}

// Resolve returns the place of a path from a set's settings.
func Resolve(set check.Set, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(set.Dir, path)
}

// HonoursComments tells whether a module's ignore comments count.
func HonoursComments(set check.Set, setting *bool) bool {
	if setting != nil {
		return *setting
	}
	return !set.Inherited
}

// programTimeout keeps a program that hangs from holding a workspace's lock for good.
const programTimeout = 10 * time.Minute

// Output is what a program printed.
type Output struct{ Stdout, Stderr []byte }

// Program is a command of a check.
type Program struct {
	Path, Dir string
	Env       []string
	// Reads and Writes are the paths that it needs beside those of Subject.Sandbox.
	Reads, Writes []string
}

// Exec runs a program. The output is there even when the program fails.
func (s *Subject) Exec(ctx context.Context, program Program, args ...string) (Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, programTimeout, fmt.Errorf("it took more than %s", programTimeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = program.Dir, slices.Concat([]string{"NO_COLOR=1"}, s.Env, program.Env), &stdout, &stderr
	// Its plugins go with it.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := s.Sandbox.Reading(program.Reads...).Watching(program.Writes...).Run(cmd)
	if ctx.Err() != nil {
		err = fmt.Errorf("%s was stopped: %w", filepath.Base(program.Path), context.Cause(ctx))
	} else if err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		err = fmt.Errorf("%s: %w: %s", filepath.Base(program.Path), err, strings.Join(lines[max(0, len(lines)-5):], "\n"))
	}
	return Output{stdout.Bytes(), stderr.Bytes()}, err
}
