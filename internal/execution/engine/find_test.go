package engine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

func TestFind(t *testing.T) {
	// Only one real tofu is at hand, so a script plays an older one.
	cache, onPath := t.TempDir(), t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(cache, "tofu", "1.6.2"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(cache, "tofu", "1.6.2", "tofu"), []byte("#!/bin/sh\necho OpenTofu v1.6.2\n"), 0o755))
	require.NoError(t, os.Symlink(testtools.Program(t, "tofu"), filepath.Join(onPath, "tofu")))
	require.NoError(t, os.Symlink(testtools.Program(t, "tofu"), filepath.Join(onPath, "terraform")))
	locations := Locations{ToolCache: cache, Path: onPath}

	for want, found := range map[string]string{"latest": "1.11.5", "1.11.5": "1.11.5", "~> 1.6.0": "1.6.2", ">= 1.6, < 2": "1.11.5"} {
		e, err := locations.Find(t.Context(), Request{Name: Tofu, Version: want})
		require.NoError(t, err)
		require.Equal(t, "tofu "+found, e.String())
	}
	notes, err := os.ReadDir(filepath.Join(cache, ".versions"))
	require.NoError(t, err)
	require.Len(t, notes, 1, "only the real engine's version may be noted")
	require.Equal(t, filepath.Join(cache, "tofu", "1.6.2", "tofu"), locations.Program("tofu"))
	require.Equal(t, filepath.Join(onPath, "terraform"), locations.Program("terraform"))
	require.Empty(t, locations.Program("tflint"))

	for want, message := range map[Request]string{
		{Tofu, "1.11.4"}:      "tofu 1.11.4 is not installed; installed: tofu 1.11.5, tofu 1.6.2.",
		{Terraform, "latest"}: "terraform latest is not installed",
		{Tofu, "newest"}:      `tofu version "newest" is not a version`,
		{"../sh", "latest"}:   `unknown engine "../sh"`,
	} {
		_, err := locations.Find(t.Context(), want)
		require.ErrorContains(t, err, message)
	}
}
