package operatortest

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/cli/kubectl"
	"github.com/loam-iac/loam/test/testtools"
)

// Plugin returns the command "kubectl loam" in the test's namespace, with the real kubectl and an administrator's kubeconfig.
func (e *Env) Plugin(args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(e.T, err)
	home := e.T.TempDir()
	require.NoError(e.T, os.Symlink(self, filepath.Join(home, kubectl.Name)))
	cmd := exec.CommandContext(e.T.Context(), testtools.Program(e.T, "kubectl"), append([]string{"loam"}, args...)...)
	cmd.Args = append(cmd.Args, "--kubeconfig", e.Kubeconfig(), "-n", e.Namespace)
	cmd.Env = []string{"HOME=" + home, "PATH=" + home}
	return cmd
}

// PluginSays returns all that Plugin prints, which must succeed.
func (e *Env) PluginSays(args ...string) string {
	e.T.Helper()
	output, err := e.Plugin(args...).CombinedOutput()
	require.NoError(e.T, err, "%s", output)
	return string(output)
}

// PluginRefuses returns all that Plugin prints, which must fail.
func (e *Env) PluginRefuses(args ...string) string {
	e.T.Helper()
	output, err := e.Plugin(args...).CombinedOutput()
	require.Error(e.T, err, "%s", output)
	return string(output)
}
