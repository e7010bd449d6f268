package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFlagBeatsItsVariable(t *testing.T) {
	t.Setenv("TFC_AGENT_NAME", "from-variable")
	t.Setenv("TFC_AGENT_TOKEN", "hunter2\n")
	t.Setenv("TFC_AGENT_LOG_LEVEL", " ")
	cmd := newAgentCommand()
	require.NoError(t, cmd.ParseFlags([]string{"--name", "from-flag"}))
	require.NoError(t, agentVariables.apply(cmd))
	for flag, want := range map[string]string{"name": "from-flag", "token": "hunter2", "log-level": "info"} {
		require.Equal(t, want, cmd.Flags().Lookup(flag).Value.String(), flag)
	}

	t.Setenv("LOAM_AGENT_GRACE_PERIOD", "soon")
	require.ErrorContains(t, agentVariables.apply(cmd), "LOAM_AGENT_GRACE_PERIOD: ")
}

func TestHelpNamesAVariableAndNotItsValue(t *testing.T) {
	for command, variable := range map[string]string{"agent": "TFC_AGENT_TOKEN", "server": "LOAM_SMTP_URL", "backup": "LOAM_DATABASE"} {
		t.Setenv(variable, "hunter2")
		help, err := execute(t, command+" --help")
		require.NoError(t, err)
		require.Contains(t, help, "["+variable+"]")
		require.NotContains(t, help, "hunter2")
	}
}
