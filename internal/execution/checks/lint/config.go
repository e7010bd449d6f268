package lint

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// configuration returns the .tflint.hcl to use. A module's own file counts only for its own checks.
func configuration(set check.Set, moduleDir string) ([]byte, error) {
	settings := set.Settings.Lint
	switch {
	case settings.Config != "":
		text, err := os.ReadFile(subject.Resolve(set, settings.Config))
		if err != nil {
			return nil, fmt.Errorf("checks.lint.config: %q: %w", settings.Config, errors.Unwrap(err))
		}
		return bytes.TrimPrefix(text, []byte("\ufeff")), nil
	case set.Inherited || len(settings.Plugins)+len(settings.Rules) > 0:
		return inline(settings), nil
	}
	text, err := os.ReadFile(filepath.Join(moduleDir, ".tflint.hcl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func inline(settings *check.Lint) []byte {
	file := hclwrite.NewEmptyFile()
	for _, plugin := range settings.Plugins {
		body := file.Body().AppendNewBlock("plugin", []string{plugin.Name}).Body()
		body.SetAttributeValue("enabled", cty.True)
		for name, value := range map[string]string{"source": plugin.Source, "version": plugin.Version, "preset": plugin.Preset} {
			if value != "" {
				body.SetAttributeValue(name, cty.StringVal(value))
			}
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(settings.Rules)) {
		file.Body().AppendNewBlock("rule", []string{rule}).Body().SetAttributeValue("enabled", cty.BoolVal(settings.Rules[rule]))
	}
	return file.Bytes()
}
