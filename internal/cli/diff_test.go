package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDiffRefusesWhatItCannotCompare(t *testing.T) {
	empty := t.TempDir()
	for flags, want := range map[string]string{
		"":                          "give -f",
		" -f " + empty:              "there is no manifest in " + empty,
		" -f " + empty + "/absent":  "no such file",
		" -f - --base -":            "only once",
		" -f " + empty + " -o yaml": "must be text, markdown or json",
	} {
		_, err := execute(t, "diff"+flags)
		require.ErrorContains(t, err, want)
	}
}
