package runner

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// ProviderSettings configure one provider, over what the configuration says.
type ProviderSettings struct {
	Name, Alias string
	// Declared is whether the configuration has a block for it.
	Declared bool
	Values   map[string]cty.Value
}

// writeProviders uses JSON, in which the engine itself tells a provider's blocks from its arguments.
func writeProviders(moduleDir string, providers []ProviderSettings) error {
	files := map[string]map[string][]map[string]ctyjson.SimpleJSONValue{}
	for _, p := range providers {
		block := map[string]ctyjson.SimpleJSONValue{}
		for name, value := range p.Values {
			block[name] = ctyjson.SimpleJSONValue{Value: value}
		}
		if p.Alias != "" {
			block["alias"] = ctyjson.SimpleJSONValue{Value: cty.StringVal(p.Alias)}
		}
		file := "zzzz_loam_providers.tf.json"
		if p.Declared {
			file = "zzzz_loam_providers_override.tf.json"
		}
		if files[file] == nil {
			files[file] = map[string][]map[string]ctyjson.SimpleJSONValue{}
		}
		files[file][p.Name] = append(files[file][p.Name], block)
	}
	for file, blocks := range files {
		// With a line each, a diagnostic that quotes one setting does not quote the others.
		text, err := json.MarshalIndent(map[string]any{"provider": blocks}, "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(moduleDir, file), []byte(hclvalue.AsText.Replace(string(text))), 0o600); err != nil {
			return err
		}
	}
	return nil
}
