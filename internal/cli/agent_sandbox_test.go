package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner"
)

func TestPathsOfTheSandbox(t *testing.T) {
	home := t.TempDir()
	data, link, missing := filepath.Join(home, "data"), filepath.Join(home, "link"), filepath.Join(home, "missing")
	runs := filepath.Join(data, "runs")
	require.NoError(t, os.MkdirAll(runs, 0o700))
	require.NoError(t, os.Symlink(runs, link))

	for says, options := range map[string]sandboxOptions{
		"--allow-read " + runs + " would open":  {read: []string{runs}},
		"--allow-write " + link + " would open": {write: []string{link}},
		"--scratch " + runs + " would open":     {scratch: []string{runs}},
		"--allow-read: stat " + missing:         {read: []string{missing}},
		"--hide: stat " + missing:               {hide: []string{missing}},
		"--allow-write has an empty entry":      {write: []string{home, " "}},
	} {
		options.mode = "on"
		_, err := options.policy(runner.Host{}, data)
		assert.ErrorContains(t, err, says)
	}

	above := sandboxOptions{mode: "on", write: []string{" " + home}}
	policy, err := above.policy(runner.Host{}, data)
	require.NoError(t, err)
	assert.Equal(t, []string{home}, policy.Write)
	assert.Equal(t, []string{data}, policy.Hidden)
}
