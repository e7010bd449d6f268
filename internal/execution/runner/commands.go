package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// The calls in this file follow Init or Plan.

// Import puts an existing object into the state, and changes nothing else. It returns the new state, if the engine saved one.
func (r *Run) Import(ctx context.Context, address, id string) ([]byte, error) {
	if strings.HasPrefix(address, "-") {
		return nil, fmt.Errorf("%q is not the address of a resource", address)
	}
	return r.changeState(ctx, "import", "-no-color", "-input=false", address, id)
}

// PushState replaces the state, and returns it as Import does. Without force, the engine refuses an older or unrelated one.
func (r *Run) PushState(ctx context.Context, state []byte, force bool) ([]byte, error) {
	file := r.dir.path("pushed.tfstate")
	if err := os.WriteFile(file, state, 0o600); err != nil {
		return nil, err
	}
	return r.changeState(ctx, "state", "push", "-no-color", fmt.Sprint("-force=", force), file)
}

func (r *Run) changeState(ctx context.Context, args ...string) ([]byte, error) {
	_, err := r.invoke(ctx, invocation{args: args})
	state, stateErr := (&stateWatcher{dir: r.dir, manifest: r.manifest, lastDigest: r.manifest.StateDigest}).final(nil)
	return state, errors.Join(err, stateErr)
}

// PullState returns the state as its backend has it, which is empty if there is none.
func (r *Run) PullState(ctx context.Context) ([]byte, error) {
	return r.capture(ctx, r.dir.captured(), "state", "pull", "-no-color")
}

// ReadState parses the run's newest state, and has the engine decrypt it if it must.
func (r *Run) ReadState(ctx context.Context, state []byte) (*tffile.State, error) {
	file, err := tffile.ParseState(state)
	if err != nil || !file.Opaque() {
		return file, err
	}
	if state, err = r.PullState(ctx); err != nil {
		return nil, err
	}
	return tffile.ParseState(state)
}

// ShowState returns the state in the engine's documented JSON, which marks what is sensitive and includes it.
func (r *Run) ShowState(ctx context.Context) ([]byte, error) {
	return r.capture(ctx, r.dir.captured(), "show", "-no-color", "-json")
}

// PlanText returns the saved plan for a person to read, without its secrets. The plan must have its JSON.
func (r *Run) PlanText(ctx context.Context) (string, error) {
	text, err := r.capture(ctx, r.dir.captured(), "show", "-no-color", r.dir.plan())
	if err != nil {
		return "", err
	}
	return r.safeAccount(string(text), PlanRequest{})
}

// Engine returns the engine in use, with its exact version.
func (r *Run) Engine() EngineRequest { return r.manifest.Engine }

// Mask hides in a text the secrets that the run was given.
func (r *Run) Mask(text string) string { return r.masker.maskGiven(text) }

// CheckFlag says why an engine command cannot be given a user's flag, if it cannot.
func CheckFlag(flag string) error {
	name, _, _ := strings.Cut(flag, "=")
	switch {
	case !strings.HasPrefix(flag, "-") || strings.Trim(name, "-") == "" || strings.ContainsAny(name, " \t"):
		return errors.New("write each flag as -NAME or -NAME=VALUE")
	case reservedFlag.MatchString(name), slices.Contains([]string{"from-module", "help"}, strings.TrimLeft(name, "-")):
		return fmt.Errorf("loam manages the flag %s; remove it", name)
	}
	return nil
}
