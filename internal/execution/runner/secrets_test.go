package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

func TestSensitiveValuesReachNeitherLogNorError(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		// Nothing here is declared sensitive, as in the root module that a Module generates.
		planner := newTestRun(t, testHost(t), Spec{
			Env: []Variable{{Key: "API_KEY", Value: "hunter-env", Sensitive: true}}, Tokens: map[string]string{"loam.test": "hunter-token"},
		}, files{"main.tf": `
variable "quoted" {}
variable "lines" {}
variable "object" {}
variable "document" {}
resource "terraform_data" "a" {
  input = [var.quoted, var.lines, var.object, var.document, base64encode(var.quoted)]
  provisioner "local-exec" { command = "echo $API_KEY ${var.object.user}; cat $TF_CLI_CONFIG_FILE; exit 1" }
}`})
		planner.mustPlan(PlanRequest{Engine: e, Variables: []Variable{
			{Key: "quoted", Value: `hunter"\<é${x}`, Sensitive: true},
			{Key: "lines", Value: "hunter-one\nhunter-two\n", Sensitive: true},
			{Key: "object", Value: `{user = "hunter-user"}`, HCL: true, Sensitive: true},
			{Key: "document", Value: `{"keys": [{"id": "hunter-json"}]}`, Sensitive: true},
		}})
		applier := planner.elsewhere()
		_, err := applier.Apply(t.Context(), applier.applyRequest(nil))
		require.ErrorContains(t, err, "local-exec provisioner error")
		require.Contains(t, planner.logged.String(), masked)
		for _, text := range []string{applier.logged.String(), err.Error()} {
			require.Contains(t, text, "Its command and its output are not shown")
		}
		for _, text := range []string{planner.logged.String(), applier.logged.String(), err.Error()} {
			require.NotContains(t, text, "hunter")
			require.NotContains(t, text, "aHVudGVy")
		}
	})
}

func TestMask(t *testing.T) {
	m := newMasker([]string{"abcd", "abcdefgh", "correct horse battery", "p@ss/word", "no", ""}, nil)
	for text, want := range map[string]string{
		"abcdefgh abcd":                  "* *",
		"is correct horse\nbattery, too": "is *, too",
		"https://u:p%40ss%2Fword@host":   "https://u:*@host",
		"no secret":                      "no secret",
	} {
		require.Equal(t, strings.ReplaceAll(want, "*", masked), m.mask(text))
	}
}

func TestMalformedSensitiveVariableIsNotQuoted(t *testing.T) {
	err := writeVariables(t.TempDir(), []Variable{{Key: "password", Value: `"\hunter"`, HCL: true, Sensitive: true}})
	require.EqualError(t, err,
		`variable "password" is marked as HCL, but is not a constant expression: line 1, column 2: Invalid escape sequence`)
}

func TestEngineGetsACleanEnvironment(t *testing.T) {
	for name, value := range map[string]string{
		"TFC_AGENT_TOKEN": "x", "LOAM_ADMIN_TOKEN": "x", "AWS_SECRET_ACCESS_KEY": "x", "TF_DATA_DIR": "x",
		"HTTPS_PROXY": "http://127.0.0.1:1", "CLOUD_ROLE": "deployer", "LOAM_PROVIDER_MIRROR": testtools.ProviderMirror(t),
	} {
		t.Setenv(name, value)
	}
	host, err := HostFromEnvironment("", []string{"CLOUD_*", "T*", "LOAM_*"})
	require.NoError(t, err)
	host.Engines = testHost(t).Engines

	dump := filepath.Join(t.TempDir(), "env")
	run := newTestRun(t, host, Spec{Env: []Variable{{Key: "DUMP", Value: dump}}}, files{"main.tf": `
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "env >\"$DUMP\"" }
}`})
	run.mustPlan(PlanRequest{Engine: tofu})
	run.mustApply(nil)
	text, err := os.ReadFile(dump)
	require.NoError(t, err)
	env := strings.Split(string(text), "\n")
	require.Subset(t, env, []string{"HTTPS_PROXY=http://127.0.0.1:1", "CLOUD_ROLE=deployer", "HOME=" + run.dir.home()})
	require.NotRegexp(t, `(?m)=x$`, string(text))
}

func TestSSHKeyServesModuleSourcesOnly(t *testing.T) {
	t.Parallel()
	// In place of ssh, a script shows the key that it was given.
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "ssh"), []byte("#!/bin/sh\ncp \"$2\" \"$(dirname \"$0\")/key\"; exit 1\n"), 0o755))
	host := testHost(t)
	host.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}
	run := newTestRun(t, host, Spec{SSHKey: "BEGIN\r\nkey\r\nEND"}, files{
		"main.tf": `module "m" { source = "git::ssh://git@127.0.0.1:1/m.git" }`,
	})
	_, err := run.Plan(t.Context(), PlanRequest{Engine: tofu})
	require.ErrorContains(t, err, "Failed to download module")
	key, err := os.ReadFile(filepath.Join(bin, "key"))
	require.NoError(t, err)
	require.Equal(t, "BEGIN\nkey\nEND\n", string(key))
	require.NoFileExists(t, run.dir.sshKey())
}
