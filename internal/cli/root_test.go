package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// execute runs a command line in this process, and returns what it printed.
func execute(t *testing.T, line string) (string, error) {
	var output bytes.Buffer
	root := newRootCommand()
	root.SetOut(&output)
	root.SetErr(&output)
	root.SetArgs(strings.Fields(line))
	err := root.ExecuteContext(t.Context())
	return output.String(), err
}

func TestUsageErrorSaysWhatToDoAndPrintsNothingElse(t *testing.T) {
	for _, variable := range agentVariables {
		t.Setenv(variable, "")
	}
	for line, want := range map[string]string{
		"agnet":                               "Did you mean this?\n\tagent",
		"version now":                         `unknown command "now" for "loam version"`,
		"stack plan --colour":                 `unknown flag: --colour; see "loam stack plan --help"`,
		"agent":                               "set TFC_ADDRESS or --address",
		"agent --address https://127.0.0.1:1": "set TFC_AGENT_TOKEN or --token",
		"agent --address https://127.0.0.1:1 --token t --log-level loud": "use debug, info, warn or error",
	} {
		output, err := execute(t, line)
		require.ErrorContains(t, err, want, line)
		require.Empty(t, output, line)
	}
}
