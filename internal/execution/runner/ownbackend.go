package runner

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// Backend has the engine keep the state itself. The run is then given no state, and hands on only one that the backend refused.
type Backend struct {
	// Type replaces the configuration's backend block. Empty leaves that block.
	Type string
	// Config is added to the block's settings.
	Config map[string]cty.Value
}

func (b *Backend) write(dir layout, moduleDir string) error {
	settings := hclwrite.NewEmptyFile()
	for _, name := range slices.Sorted(maps.Keys(b.Config)) {
		if !hclsyntax.ValidIdentifier(name) {
			return fmt.Errorf("no backend has a setting named %q", name)
		}
		settings.Body().SetAttributeRaw(name, hclvalue.Expression(b.Config[name]))
	}
	if err := os.WriteFile(dir.backendConfig(), settings.Bytes(), 0o600); err != nil || b.Type == "" {
		return err
	}
	return writeBackendOverride(moduleDir, b.Type, struct{}{})
}

// verify makes sure that the state will outlast the run's directory.
func (b *Backend) verify(chosen chosenBackend) error {
	switch {
	case b.Type != "" && chosen.Type != b.Type:
		return fmt.Errorf("an override file sets a %q backend in place of %q; remove that block", chosen.Type, b.Type)
	case chosen.Type == "local" && !filepath.IsAbs(chosen.Config.Path):
		return errors.New("the local backend would keep the state in a scratch copy of the module; set backend.config.path in loam.yaml")
	}
	return nil
}
