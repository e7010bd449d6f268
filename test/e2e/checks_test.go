package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/test/testtools"
)

// blocked runs a command that must exit with 3, and returns its standard output and its standard error.
func (s *shell) blocked(argv ...string) (stdout, stderr string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "env", argv...)
	var out, errs strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, &out, &errs
	require.EqualError(s.t, cmd.Run(), "exit status 3", "%q: %s%s", argv, &out, &errs)
	return out.String(), errs.String()
}

func TestAllChecksOfAFlawedModule(t *testing.T) {
	t.Parallel()
	out, _ := bareShell(t).blocked("loam", "module", "check", "--json", checktest.CopyAWSWeb(t, checktest.AllChecks...))
	var report struct {
		Checks []check.Result
		Cost   check.Estimate
	}
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	found := map[string][]string{}
	for _, result := range report.Checks {
		key := fmt.Sprint(result.Title(), " ", result.Status)
		found[key] = nil
		for _, f := range result.Findings {
			found[key] = append(found[key], strings.TrimSpace(fmt.Sprintln(f.Severity, f.Rule, f.Place(), f.Resource)))
		}
	}
	const instance, volume, bucket = " main.tf:39 aws_instance.web", " main.tf:56 aws_ebs_volume.data", " main.tf:69 aws_s3_bucket.assets"
	assert.Equal(t, map[string][]string{
		"lint failed": {"MEDIUM terraform_unused_declarations variables.tf:13"},
		"security failed": {
			"HIGH AWS-0107 main.tf:35 aws_security_group.web", "HIGH AWS-0028" + instance, "HIGH AWS-0131" + instance, "HIGH AWS-0026" + volume,
			"HIGH AWS-0086" + bucket, "HIGH AWS-0087" + bucket, "HIGH AWS-0091" + bucket, "HIGH AWS-0093" + bucket, "HIGH AWS-0132" + bucket,
			"MEDIUM AWS-0090" + bucket, "LOW AWS-0027" + volume, "LOW AWS-0089" + bucket, "LOW AWS-0094" + bucket,
		},
		"tags passed": nil, "cost passed": nil,
		"policy no-open-ingress failed": {"HIGH no-open-ingress main.tf:26 aws_security_group.web"},
	}, found)
	assert.Equal(t, 19.3, report.Cost.After)
	assert.Equal(t, []int{2, 2, 1, 0}, []int{
		report.Cost.Count(check.Priced), report.Cost.Count(check.Free), report.Cost.Count(check.UsageBased), report.Cost.Count(check.Unpriced),
	})
}

func TestPlanAsJSONHasTheCost(t *testing.T) {
	t.Parallel()
	dir := checktest.CopyAWSWeb(t, "cost: {priceLists: [prices.json]}")
	var result struct {
		Cost, Infracost check.Estimate
		Text            string `json:"plain_text_infracost"`
	}
	require.NoError(t, json.Unmarshal([]byte(bareShell(t).run("sh", "-c", `loam module plan --json "$0" 2>/dev/null`, dir)), &result))
	require.Equal(t, 19.3, result.Cost.After)
	require.Equal(t, result.Cost, result.Infracost)
	require.Contains(t, result.Text, "19.30")
}

func policySet(name, spec string, args ...any) string {
	return strings.Replace(manifest("PolicySet", name, "name: "+name+", "+spec, args...), "app.terraform.io/v1alpha2", "loam.dev/v1alpha1", 1)
}

func TestAProjectsPolicyBlocksAModule(t *testing.T) {
	t.Parallel()
	s := sharedShell(t)
	s.run("kubectl", "create", "configmap", "guarded", "--from-file", filepath.Join(checktest.AWSWeb(), "policy"))
	s.apply(manifest("Project", "guarded", "name: guarded") +
		policySet("guarded", "projects: [{name: guarded}], filesFrom: {configMap: guarded}"))
	s.wait("policyset/guarded", "condition=Ready")
	// The module is never applied: its workspace waits for an approval that does not come.
	s.apply(manifest("Module", "guarded", "workspace: {name: guarded}, managedWorkspace: {project: {name: guarded}}, module: {source: %q}",
		checktest.AWSWeb()))
	s.waitFor("module/guarded", `.status.conditions[?(@.type=="Ready")].reason`, "Blocked")

	const cause = "blocked by policy no-open-ingress (policy set guarded): module.this.aws_security_group.web opens port 22 to the world"
	require.Contains(t, s.describe("module/guarded"), cause)
	run := s.get("module/guarded", ".status.run.id")
	log, said := s.blocked("loam", "run", "logs", run)
	require.Contains(t, log, "FAILED   policy no-open-ingress (mandatory, from policy set guarded)")
	require.Contains(t, said, cause)
	require.Contains(t, s.fail("loam", "run", "override", run), "does not wait for an override")
}

func TestCloudBlockShowsChecksAndOverridesThem(t *testing.T) {
	for _, engine := range []string{"tofu", "terraform"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			s, name := sharedShell(t), "checked-"+engine
			workspace, err := s.api().Workspaces.Create(t.Context(), "default", tfe.WorkspaceCreateOptions{Name: &name})
			require.NoError(t, err)
			s.apply(policySet(name,
				"overridable: true, workspaces: [{name: %s}], checks: {cost: {priceLists: [prices.json]}}, files: {prices.json: %q, main.rego: %q}",
				name, checktest.PriceList(t, "AmazonEC2", checktest.EC2Prices()...),
				"package terraform\ndeny contains r.address if some r in input.resource_changes"))
			s.wait("policyset/"+name, "condition=Ready")
			dir := checktest.Dir(t, map[string]string{"main.tf": fmt.Sprintf(`
terraform {
  cloud {
    hostname     = %q
    organization = "default"
    workspaces { name = %q }
  }
}
resource "terraform_data" "one" {}`, strings.TrimPrefix(s.getenv("TFE_ADDRESS"), "https://"), name)})
			cli := []string{testtools.Program(t, engine), "-chdir=" + dir}
			s.run(append(cli, "init", "-no-color")...)
			out, err := s.try("override\n", append(cli, "apply", "-auto-approve", "-no-color")...)
			require.NoError(t, err, out)
			for _, shown := range []string{
				"Overall Result: FAILED", "Policy name: " + name, "Resources: 1 of 1 estimated", "$0.00/mo", "Apply complete! Resources: 1 added",
			} {
				require.Contains(t, out, shown)
			}
			require.Contains(t, s.run("loam", "run", "checks", regexp.MustCompile(`run-\w+`).FindString(out)), "Overridden by ")

			run, err := s.api().Runs.Create(t.Context(), tfe.RunCreateOptions{Workspace: workspace})
			require.NoError(t, err)
			_, said := s.blocked("loam", "run", "logs", run.ID)
			require.Contains(t, said, "loam run override "+run.ID)
			require.Equal(t, run.ID+" is planned_and_finished.", s.run("loam", "run", "override", run.ID, "--comment", "As agreed"))
			require.Contains(t, s.run("loam", "run", "checks", "--json", run.ID), `"comment": "As agreed"`)
		})
	}
}
