package tffile

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestEachEngineLoadsItsOwnFiles(t *testing.T) {
	entries, err := fstest.MapFS{
		".hidden.tf": {}, "a.tf": {}, "a.tofu": {}, "a.tf.json": {}, "b.tf.json": {}, "b.tofu.json": {},
		"c.tf": {}, "c.tofu/inner.tf": {}, "d.tfvars": {}, "e.json": {},
	}.ReadDir(".")
	require.NoError(t, err)
	require.Equal(t, []string{"a.tf.json", "a.tofu", "b.tofu.json", "c.tf"}, Loaded(entries, true))
	require.Equal(t, []string{"a.tf", "a.tf.json", "b.tf.json", "c.tf"}, Loaded(entries, false))
}

func TestOverrideFilesAreToldByName(t *testing.T) {
	for name, want := range map[string]bool{
		"override.tf": true, "dir/a_override.tofu.json": true, "nooverride.tf": false, "a_override/main.tf": false,
	} {
		require.Equal(t, want, IsOverride(name), name)
	}
}
