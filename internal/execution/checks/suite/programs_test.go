package suite

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/test/testtools"
)

const volume = "resource \"aws_ebs_volume\" \"v\" {\n  encrypted = false\n}\n"

func TestTrivy(t *testing.T) {
	t.Parallel()
	testtools.Program(t, "trivy")
	sc := scene{
		root: "root", calls: map[string]string{"near": "near", "far": "root/.terraform/modules/far"},
		plan: `{"variables": {"encrypted": {"value": false}}}`,
		files: files{
			"root/main.tf": `variable "encrypted" { default = true }
resource "aws_ebs_volume" "variable" {
  encrypted = var.encrypted
}
#tfsec:ignore:aws-ebs-enable-volume-encryption
` + volume + `module "near" { source = "../near" }
module "far" { source = "git::file:///nowhere" }
resource "aws_s3_bucket" "b" {}`,
			"root/.trivyignore":                   "AWS-0086\nAWS-0087\nAWS-0091\nAWS-0093\n",
			"root/trivy.yaml":                     "severity: [CRITICAL]",
			"root/examples/main.tf":               volume,
			"near/main.tofu":                      volume + `resource "aws_sqs_queue" "q" {}`,
			"root/.terraform/modules/far/main.tf": volume,
			"root/.terraform/modules/modules.json": `{"Modules": [{"Key": "far", "Source": "git::file:///nowhere", "Dir": ` +
				`".terraform/modules/far"}]}`,
		},
	}
	results := sc.run(t,
		check.Set{
			Settings: check.Settings{
				Security: &check.Security{
					MinSeverity: "high", Exclude: []string{"aws-s3-encryption-customer-key", "aws-sqs-enable-queue-encryption"},
				},
			},
		},
		check.Set{Inherited: true, Settings: check.Settings{Security: &check.Security{
			MinSeverity: check.High, Exclude: []string{"AVD-AWS-0087", "aws-0091", "AWS-0093", "AWS-0132", "AWS-0096"},
		}}})
	own := []string{
		"HIGH AWS-0026 module.near.aws_ebs_volume.v near/main.tofu:2",
		"HIGH AWS-0026 module.far.aws_ebs_volume.v root/.terraform/modules/far/main.tf:2",
		"HIGH AWS-0026 aws_ebs_volume.variable root/main.tf:3",
	}
	assert.Equal(t, own, listed(t, results[0]))
	assert.Equal(t, append(own, "HIGH AWS-0026 aws_ebs_volume.v root/main.tf:7", "HIGH AWS-0086 aws_s3_bucket.b root/main.tf:11"),
		listed(t, results[1]),
		"a module cannot silence an inherited check")
}

func TestAFileThatTrivyCannotReadIsNoPass(t *testing.T) {
	t.Parallel()
	result := scene{files: files{"main.tf": volume + "newer syntax"}}.run(t,
		check.Set{Settings: check.Settings{Security: &check.Security{}}})[0]
	assert.Equal(t, check.Errored, result.Status)
	assert.Contains(t, result.Reason, "main.tf")
}

// tfsec is no longer packaged, so a script stands in for it.
func TestTfsecServesWhereTrivyIsMissing(t *testing.T) {
	t.Parallel()
	results := scene{files: files{"main.tf": volume}, programs: files{"tfsec": `#!/bin/sh
found() { echo '{"rule_id": "'$1'", "long_id": "'$2'", "severity": "HIGH", "resource": "aws_ebs_volume.v", "description": "Bad.",
  "location": {"filename": "'$PWD'/main.tf", "start_line": 2}}'; }
[ "$3" = --out ] && echo "{\"results\": [$(found AVD-AWS-0026 aws-ec2-one), $(found AVD-AWS-0027 aws-ec2-two)]}" > "$4"
`}}.run(t, check.Set{Settings: check.Settings{Security: &check.Security{Exclude: []string{"aws-ec2-two"}}}},
		check.Set{Settings: check.Settings{Security: &check.Security{Scanner: check.Trivy}, Lint: &check.Lint{Enforcement: check.Advisory}}})
	assert.Equal(t, []string{"HIGH AWS-0026 aws_ebs_volume.v main.tf:2"}, listed(t, results[0]))
	assert.Equal(t, check.Tfsec, results[0].Name)

	lint, trivy := results[1], results[2]
	assert.Equal(t, []check.Status{check.Errored, check.Errored}, []check.Status{lint.Status, trivy.Status})
	assert.Equal(t, []bool{false, true}, []bool{lint.Blocks(), trivy.Blocks()})
}

func TestTflint(t *testing.T) {
	t.Parallel()
	module := files{
		"main.tf": "terraform { required_version = \">= 1\" }\n# tflint-ignore: terraform_unused_declarations\n" +
			"variable \"a\" { type = string }\nvariable \"b\" { description = \"B.\" }\noutput \"b\" { value = var.b }\n",
		".tflint.hcl": `rule "terraform_typed_variables" { enabled = false }`,
	}
	const unused, untyped = "MEDIUM terraform_unused_declarations main.tf:3", "MEDIUM terraform_typed_variables main.tf:4"
	// The rule set that tflint bundles, installed as a plugin would be.
	plugins := checktest.Dir(t, files{
		"github.com/terraform-linters/tflint-ruleset-terraform/0.0.1/tflint-ruleset-terraform": "#!/bin/sh\nexec " +
			testtools.Program(t, "tflint") + " --act-as-bundled-plugin\n",
	})
	dir := checktest.Dir(t, files{
		"lint.hcl": "\ufeffrule \"terraform_documented_variables\" {\r\n  enabled = true\r\n}", "broken.hcl": "rule {",
	})
	for name, tt := range map[string]struct {
		inherited bool
		settings  check.Lint
		want      []string
		fails     string
	}{
		"the module's own file and comments": {},
		"inherited":                          {inherited: true, want: []string{unused, untyped}},
		"inherited, with comments":           {inherited: true, settings: check.Lint{IgnoreComments: new(true)}, want: []string{untyped}},
		"a file": {
			settings: check.Lint{Config: "lint.hcl"}, want: []string{untyped, "LOW terraform_documented_variables main.tf:3"},
		},
		"a floor": {settings: check.Lint{Config: "lint.hcl", MinSeverity: check.Medium}, want: []string{untyped}},
		"a plugin and rules inline": {settings: check.Lint{
			Plugins: []check.LintPlugin{
				{Name: "terraform", Source: "github.com/terraform-linters/tflint-ruleset-terraform", Version: "0.0.1", Preset: "all"},
			},
			Rules: map[string]bool{
				"terraform_standard_module_structure": false, "terraform_typed_variables": false, "terraform_documented_variables": false,
			},
		}, want: []string{"LOW terraform_documented_outputs main.tf:5"}},
		"a broken file":   {settings: check.Lint{Config: "broken.hcl"}, fails: "tflint"},
		"a missing file":  {settings: check.Lint{Config: "none.hcl"}, fails: `checks.lint.config: "none.hcl": no such file`},
		"a misspelt rule": {settings: check.Lint{Rules: map[string]bool{"terraform_typo": true}}, fails: "terraform_typo"},
	} {
		t.Run(name, func(t *testing.T) {
			sc := scene{files: module, machine: subject.Machine{Env: []string{"TFLINT_PLUGIN_DIR=" + plugins}}}
			result := sc.run(t, check.Set{Dir: dir, Inherited: tt.inherited, Settings: check.Settings{Lint: &tt.settings}})[0]
			if tt.fails == "" {
				assert.Equal(t, tt.want, listed(t, result))
			} else {
				assert.Equal(t, check.Errored, result.Status)
				assert.Contains(t, result.Reason, tt.fails)
			}
		})
	}

	t.Run("a root that only calls a module", func(t *testing.T) {
		sc := scene{calls: map[string]string{"this": ".terraform/modules/this"}, files: files{
			"main.tf":                         "variable \"x\" {}\nmodule \"this\" { source = \"git::file:///nowhere\" }",
			".terraform/modules/this/main.tf": module["main.tf"],
		}}
		result := sc.run(t, check.Set{Settings: check.Settings{Lint: &check.Lint{}}})[0]
		assert.Equal(t, []string{"MEDIUM terraform_typed_variables .terraform/modules/this/main.tf:4"}, listed(t, result))
	})
}
