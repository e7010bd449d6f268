package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBadInputShowsInKubectlDescribe(t *testing.T) {
	t.Parallel()
	const auto = "applyMethod: auto"
	fromSecret := func(name, secret, key string) string {
		return manifest("Workspace", name, "name: %s, terraformVariables: [{name: v, valueFrom: {secretKeyRef: {name: %s, key: %s}}}]",
			name, secret, key)
	}
	for object, c := range map[string]struct {
		manifests string
		want      []string
	}{
		"workspace/wrong-token": {
			"{apiVersion: v1, kind: Secret, metadata: {name: wrong}, stringData: {token: not-a-token}}\n" +
				strings.Replace(manifest("Workspace", "wrong-token", "name: wrong-token"), "tfc-operator", "wrong", 1),
			[]string{"does not accept the token", "spec.token"},
		},
		"workspace/no-secret": {
			fromSecret("no-secret", "absent", "k"), []string{"spec.terraformVariables[0]", `Secret "absent" does not exist`},
		},
		"workspace/no-key": {fromSecret("no-key", "tfc-operator", "tokn"), []string{`has no key "tokn"; it has: token`}},
		"module/no-parse": {
			workspaceAndModule("no-parse", gitSource(t, "resource \"a\" \"b\" {\n"), auto),
			[]string{"Unclosed configuration block", "main.tf line 1"},
		},
		"module/no-source": {
			workspaceAndModule("no-source", "git::file:///no/such/repository", auto),
			[]string{"Failed to download module", "/no/such/repository"},
		},
		"module/failing-provider": {
			workspaceAndModule("failing-provider",
				gitSource(t, "resource \"local_file\" \"f\" {\n filename = \"/dev/null/f\"\n content = \"\"\n}"), auto),
			[]string{`in resource "local_file" "f"`, "not a directory"},
		},
	} {
		t.Run(object, func(t *testing.T) {
			s := sharedShell(t)
			s.apply("---\n" + c.manifests)
			s.wait(object, "condition=Stalled")
			described := s.describe(object)
			for _, want := range c.want {
				require.Contains(t, described, want)
			}
		})
	}
}

func TestBadInputShowsInTheTerminal(t *testing.T) {
	t.Parallel()
	s := sharedShell(t)
	for _, command := range []string{"dev", "agent", "server", "operator"} {
		require.Equal(t, `Error: unknown flag: --nope; see "loam `+command+` --help"`, s.fail("loam", command, "--nope"))
	}
	require.Contains(t, s.with("TFE_TOKEN=not-a-token").fail("loam", "run", "list"), "TFE_TOKEN")

	require.Contains(t, s.fail("loam", "agent"), "set TFC_ADDRESS")
	agent := s.with("TFC_ADDRESS="+s.getenv("TFE_ADDRESS"), "TFC_AGENT_TOKEN=not-a-token")
	require.Contains(t, agent.fail("loam", "agent"), "refused the agent token")
	require.Contains(t, agent.with("TFC_AGENT_SINGLE=perhaps").fail("loam", "agent"), "TFC_AGENT_SINGLE")
	require.Contains(t, agent.with("LOAM_PROVIDER_MIRROR=/no/such/mirror").fail("loam", "agent"), "LOAM_PROVIDER_MIRROR")

	require.Contains(t, s.fail("loam", "dev", "--dir", s.dev.dir), `another "loam dev" is running`)
	require.FileExists(t, s.dev.dir+"/env")
	require.Contains(t, s.with("PATH=/nowhere").fail(loamBinary(), "dev", "--dir", t.TempDir()), "not on PATH: etcd, kube-apiserver, tofu")
	mine := t.TempDir()
	s.run("touch", mine+"/env")
	require.Contains(t, s.fail("loam", "dev", "--dir", mine), `already has a "env"`)
}
