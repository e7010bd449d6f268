package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/loam-iac/loam/internal/engine"
)

// Fetch gets the modules that the configuration calls, and does no more. Plan may follow.
func (r *Run) Fetch(ctx context.Context, req PlanRequest) error {
	if err := r.begin(ctx, req); err != nil {
		return err
	}
	env, err := r.offerSSHKey()
	if err != nil {
		return err
	}
	defer os.Remove(r.dir.sshKey())
	return r.getModules(ctx, env)
}

// ModuleCall is a module that Fetch or Plan installed.
type ModuleCall struct {
	// Key is the names of the calls that lead to it, joined with dots.
	Key string
	// Dir is its place, from the working directory on.
	Dir string
}

// Modules lists the installed modules.
func (r *Run) Modules() ([]ModuleCall, error) {
	var installed struct{ Modules []ModuleCall }
	text, err := os.ReadFile(filepath.Join(r.moduleDir(), ".terraform", "modules", "modules.json"))
	if err == nil {
		err = json.Unmarshal(text, &installed)
	}
	return installed.Modules, err
}

// Diagnostic is one of the engine's errors.
type Diagnostic struct {
	tfjson.Diagnostic
	// Text is the error for a person, with secrets masked.
	Text string
}

// Diagnose repeats a Plan that failed, to get its errors in a form that a program can read.
func (r *Run) Diagnose(ctx context.Context, req PlanRequest) ([]Diagnostic, error) {
	var found []Diagnostic
	const failed = 1
	_, err := r.invoke(ctx, invocation{
		args: slices.Concat([]string{"plan", "-json", "-input=false"}, req.flags(), r.parallelism()), alsoOK: failed,
		diagnostics: func() string { return "" },
		follow: func(lines []byte) {
			for line := range bytes.Lines(lines) {
				if m := engine.ParseMessage(line); m.IsError() {
					found = append(found, Diagnostic{*m.Diagnostic, strings.TrimSpace(shorten(r.masker.mask(m.Text())))})
				}
			}
		},
	})
	return found, err
}
