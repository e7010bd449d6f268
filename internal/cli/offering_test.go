package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

func TestOfferingPreview(t *testing.T) {
	module := t.TempDir()
	write := func(path, text string) string {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	write(filepath.Join(module, "main.tf"), `variable "range" {
  type = string
  validation {
    condition     = can(cidrhost(var.range, 0))
    error_message = "Not a range."
  }
}`)
	runnertest.Commit(t, module)
	write(filepath.Join(module, "more.tf"), `variable "uncommitted" { type = bool }`)
	manifest := `{apiVersion: v1, kind: Secret}
---
apiVersion: loam.dev/v1alpha1
kind: Offering
metadata: {name: networks}
spec:
  api: {group: platform.example.com, kind: Network}
  module: {source: "git::file://` + module + `"}
  organization: default
  token: {secretKeyRef: {namespace: platform, name: tfc-operator, key: token}}
`
	preview := func(manifest, flags string) (string, error) {
		return execute(t, "offering preview -f "+write(filepath.Join(t.TempDir(), "offering.yaml"), manifest)+flags)
	}

	output, err := preview(manifest, "")
	require.NoError(t, err)
	assert.Contains(t, output, "\nkind: CustomResourceDefinition\n")
	assert.Contains(t, output, "name: networks.platform.example.com\n")
	assert.Contains(t, output, "---\napiVersion: platform.example.com/v1\nkind: Network\nmetadata:\n  name: example\n"+
		"spec:\n  range: example\nLeft to the plan: range (main.tf:3): it calls cidrhost\n")
	output, err = preview(manifest, " --module-dir "+module)
	require.NoError(t, err)
	assert.Contains(t, output, "  uncommitted: false\n")

	for changed, want := range map[string]string{
		manifest + "  input: {}":                           "offering.yaml: spec.input: there is no such field",
		manifest + "  inputs: {fixed: {rnage: a}}":         "did you mean range?",
		manifest + "\tinputs: {}":                          "is indented with a tab",
		manifest + "---\n" + manifest:                      "holds 2",
		strings.Replace(manifest, "Network", "network", 1): "spec.api.kind: should match",
	} {
		output, err := preview(changed, "")
		require.ErrorContains(t, err, want)
		assert.Empty(t, output)
	}
}
