package runner

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/loam-iac/loam/internal/format/jsonfile"
)

// overrideFile replaces the configuration's backend or cloud block. Override files apply in order of name.
const overrideFile = "zzzz_loam_override.tf.json"

// localBackend is the setting of the engine's local backend. Its paths are relative, because a saved
// plan records them and may be applied on another machine.
type localBackend struct {
	Path         string `json:"path"`
	WorkspaceDir string `json:"workspace_dir"`
}

func (r *Run) backend() (localBackend, error) {
	// The engine resolves ".." from where it really runs, and the working directory may be a link.
	module, err := filepath.EvalSymlinks(r.moduleDir())
	if err != nil {
		return localBackend{}, err
	}
	states, err := filepath.EvalSymlinks(r.dir.states())
	if err != nil {
		return localBackend{}, err
	}
	relative, err := filepath.Rel(module, states)
	return localBackend{Path: filepath.Join(relative, "default", "terraform.tfstate"), WorkspaceDir: relative}, err
}

// overrideBackend points the configuration at the run's state, and at nothing that came with the upload.
func (r *Run) overrideBackend() error {
	for _, stray := range []string{
		"terraform.tfstate", "terraform.tfstate.d", erroredState, ".terraform/terraform.tfstate", ".terraform/providers",
	} {
		if err := os.RemoveAll(filepath.Join(r.moduleDir(), stray)); err != nil {
			return err
		}
	}
	if r.ownBackend != nil {
		return r.ownBackend.write(r.dir, r.moduleDir())
	}
	local, err := r.backend()
	if err != nil {
		return err
	}
	return writeBackendOverride(r.moduleDir(), "local", local)
}

func writeBackendOverride[Settings any](moduleDir, backendType string, settings Settings) error {
	override := map[string]map[string]map[string]Settings{"terraform": {"backend": {backendType: settings}}}
	return jsonfile.Write(filepath.Join(moduleDir, overrideFile), override)
}

// chosenBackend is what "init" recorded.
type chosenBackend struct {
	Type   string       `json:"type"`
	Config localBackend `json:"config"`
}

// verifyBackend makes sure that the engine will keep its state where the run looks for it.
func (r *Run) verifyBackend() error {
	want, err := r.backend()
	if err != nil {
		return err
	}
	var chosen struct{ Backend chosenBackend }
	if err := jsonfile.Read(filepath.Join(r.moduleDir(), ".terraform", "terraform.tfstate"), &chosen); err != nil {
		return fmt.Errorf("reading which backend the engine chose: %w", err)
	}
	if r.ownBackend != nil {
		return r.ownBackend.verify(chosen.Backend)
	}
	if chosen.Backend.Type != "local" || chosen.Backend.Config != want {
		return fmt.Errorf("an override file sets a %q backend in place of loam's, so the state would not be kept; remove that block, "+
			"or rename its file to sort before %s",
			chosen.Backend.Type, overrideFile)
	}
	return nil
}
