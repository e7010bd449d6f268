package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// bundleLimits leave room for the modules that a configuration fetches.
var bundleLimits = ConfigurationLimits.Times(4)

// manifest is what an apply must know of its plan.
type manifest struct {
	// Engine has an exact version once the run is set up.
	Engine           EngineRequest `json:"engine"`
	WorkingDirectory string        `json:"workingDirectory"`
	Workspace        string        `json:"workspace"`
	// StateDigest identifies the state that the plan was made from.
	StateDigest string `json:"stateDigest"`
	// Planned is what the plan changes, if its JSON was made.
	Planned loamapi.Changes `json:"planned"`
	// Secrets are the sensitive values that went into the plan. The variables may have changed since.
	Secrets []string `json:"secrets,omitempty"`
	// Learnt is what the engine marks as sensitive in the plan and in its state.
	Learnt   []string `json:"learnt,omitempty"`
	Tracking tracking `json:"tracking,omitzero"`
	// VariableFlags are the -var and -var-file flags that the plan had.
	VariableFlags []string `json:"variableFlags,omitempty"`
	// SeesPath is whether the configuration can tell where it is.
	SeesPath bool `json:"seesPath,omitempty"`
	// Modules came from outside the configuration.
	Modules []loamapi.Module `json:"modules,omitempty"`
}

func (m manifest) write(dir layout) error { return jsonfile.Write(dir.manifest(), m) }

func readManifest(dir layout) (manifest, error) {
	var m manifest
	err := jsonfile.Read(dir.manifest(), &m)
	return m, err
}

func digest(state []byte) string {
	sum := sha256.Sum256(state)
	return hex.EncodeToString(sum[:])
}

// WriteBundle writes all that the plan's apply needs, secrets included: the saved plan, and the
// configuration as the plan left it, with its modules, its lock file and the files that it generated.
// Providers are left out; the lock file's checksums pin them.
func (r *Run) WriteBundle(w io.Writer) error {
	if err := copyLinkedModules(r.modulesDir()); err != nil {
		return err
	}
	return archive.Tar(w, r.dir.bundle(), func(name string) bool {
		return strings.HasSuffix(name, "/.terraform/providers") ||
			path.Base(name) == ".git" && strings.Contains(name, "/.terraform/modules/")
	})
}

// copyLinkedModules replaces the links by which the engine installs a module from an absolute path.
func copyLinkedModules(modulesDir string) error {
	modules, _ := os.ReadDir(modulesDir) // A configuration need not have any.
	for _, module := range modules {
		link := filepath.Join(modulesDir, module.Name())
		if source, err := os.Readlink(link); err == nil && filepath.IsAbs(source) {
			if err := errors.Join(os.Remove(link), os.CopyFS(link, os.DirFS(source))); err != nil {
				return fmt.Errorf("copying module %s: %w", module.Name(), err)
			}
		}
	}
	return nil
}

// ReadBundle takes what WriteBundle wrote, for Apply.
func (r *Run) ReadBundle(bundle io.Reader) (err error) {
	if err = archive.Untar(bundle, r.dir.bundle(), bundleLimits); err == nil {
		r.manifest, err = readManifest(r.dir)
	}
	if err != nil {
		return fmt.Errorf("unpacking the saved plan: %w", err)
	}
	return r.checkPlaces()
}
