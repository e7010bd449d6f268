package suite

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/internal/protocol/check"
)

var bucket = scene{
	files: files{"main.tf": "\nresource \"aws_s3_bucket\" \"b\" {}"}, plan: changes([3]string{"aws_s3_bucket.b", "null", "{}"}),
}

func decide(t *testing.T, policy check.Policy, bundle files) []check.Result {
	return bucket.run(t, check.Set{Dir: checktest.Dir(t, bundle), Settings: check.Settings{Policies: []check.Policy{policy}}})
}

func TestPolicies(t *testing.T) {
	const denied, anonymous = "HIGH p aws_s3_bucket.b main.tf:2", "HIGH p"
	for name, tt := range map[string]struct{ rego, decision, want, fails string }{
		"v1, plain plan":  {rego: `deny contains r.address if some r in input.resource_changes`, want: denied},
		"v0, nested plan": {rego: `deny[msg] { msg := input.plan.resource_changes[_].address; any([true]) }`, want: denied},
		"v0 with keywords": {
			rego: "import future.keywords\ndeny[msg] if { some r in input.resource_changes; msg := r.address }", want: denied,
		},
		"the run":         {rego: `deny contains "no" if input.run.workspace.name == "prod"`, want: anonymous},
		"nothing to deny": {rego: `deny contains "no" if input.run.is_destroy`},
		"data": {
			rego: `deny contains r.address if { some r in input.resource_changes; r.type in data.lists.banned }`, want: denied,
		},
		"an object": {
			rego: `deny contains {"msg": "no", "resource": "aws_s3_bucket.b", "rule": "S3", "severity": "low"}`,
			want: "LOW S3 aws_s3_bucket.b main.tf:2",
		},
		"allow is false":   {rego: `allow := false`, decision: "terraform/allow", want: anonymous},
		"allow is not set": {rego: `allow if input.run.is_destroy`, decision: "data.terraform.allow", want: anonymous},
		"allow is true":    {rego: `allow := true`, decision: "/terraform/allow"},
		"deny is true":     {rego: `deny := true`, want: anonymous},
		"an unclear truth": {rego: `fine := true`, decision: "terraform/fine", fails: "neither deny nor allow"},
		"a misspelt rule":  {rego: `denny contains "no"`, fails: "has no rule data.terraform.deny"},
		"a whole package":  {rego: `deny contains "no"`, decision: "terraform", fails: "is an object"},
		"bad syntax":       {rego: "deny contains msg if {\n  msg := \n}", fails: "main.rego:4"},
		"a request":        {rego: `deny contains http.send({"method": "get", "url": input.url})`, fails: "cannot use the network"},
		"a look-up":        {rego: `deny contains net.lookup_ip_addr(input.name)`, fails: "cannot use the network"},
		"no environment":   {rego: `deny contains opa.runtime().env.PATH`},
		"a rule never ends": {
			rego:  `deny contains a if { n := numbers.range(1, 2000); some a in n; some b in n; some c in n; a + b + c < 0 }`,
			fails: "time limit of 1s",
		},
	} {
		t.Run(name, func(t *testing.T) {
			results := decide(t, check.Policy{Path: "p", Decision: tt.decision, Timeout: "1s"}, files{
				"p/main.rego": "\ufeffpackage terraform\r\n" + tt.rego, "p/main_test.rego": "not read",
				"p/lists/data.yaml": "banned: [aws_s3_bucket]",
			})
			require.Len(t, results, 1)
			assert.Equal(t, tt.want != "" || tt.fails != "", results[0].Blocks())
			if tt.fails != "" {
				assert.Equal(t, check.Errored, results[0].Status)
				assert.Contains(t, results[0].Reason, tt.fails)
			} else if found := listed(t, results[0]); tt.want != "" {
				assert.Equal(t, []string{tt.want}, found)
			}
		})
	}
}

func TestAZippedBundleWithAnIndex(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	require.NoError(t, w.AddFS(os.DirFS(checktest.Dir(t, files{
		"top/old.rego": `package old` + "\n" + `rule[msg] { msg := data.lib.message }`,
		"top/lib.rego": `package lib` + "\n" + `message := "no" if true`,
		"top/policies.hcl": `policy "soft" { query = "data.old.rule" }
policy "hard" {
  query             = "data.old.rule"
  enforcement_level = "mandatory"
}`,
	}))))
	require.NoError(t, w.Close())
	results := decide(t, check.Policy{Path: "b.zip"}, files{"b.zip": zipped.String()})
	require.Len(t, results, 2)
	assert.Equal(t, []string{"HIGH soft"}, listed(t, results[0]))
	assert.Equal(t, []bool{false, true}, []bool{results[0].Blocks(), results[1].Blocks()})

	results = decide(t, check.Policy{Path: "b.zip", Enforcement: check.Advisory}, files{"b.zip": zipped.String()})
	assert.False(t, check.Report{Results: results}.Blocked())
}

func TestABundleThatCannotBeReadBlocks(t *testing.T) {
	for path, reason := range map[string]string{
		"none": "no such file", "empty": "no .rego file", "b.zip": "zip", "level": `enforcement_level "hard"`, "deep": "too complex",
	} {
		results := decide(t, check.Policy{Path: path}, files{
			"deep/policies.hcl": "a = " + strings.Repeat("[", 1000),
			"empty/README":      "", "b.zip": "text",
			"level/policies.hcl": "policy \"a\" {\n query = \"data.a\"\n enforcement_level = \"hard\"\n}",
		})
		assert.True(t, results[0].Blocks())
		assert.Contains(t, results[0].Reason, reason)
	}
}

func TestASchemaFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a policy reached the network") }))
	defer server.Close()
	results := decide(t, check.Policy{Path: "a.rego"}, files{"a.rego": fmt.Sprintf(`package terraform
deny contains json.verify_schema({"$ref": %q})[1]`, server.URL+"/schema.json")})
	require.Len(t, results[0].Findings, 1)
	assert.Contains(t, results[0].Findings[0].Message, "remote reference loading disabled")
}

func TestABundlesLinkedDirectoriesAreRead(t *testing.T) {
	dir := checktest.Dir(t, files{
		"p/main.rego": "package terraform\ndeny contains 1 if false", "shared/more.rego": "package terraform\ndeny contains 2",
	})
	set := check.Set{Dir: dir, Settings: check.Settings{Policies: []check.Policy{{Path: "p"}}}}
	require.NoError(t, os.Symlink("../shared", filepath.Join(dir, "p", "shared")))
	assert.Equal(t, check.Failed, bucket.run(t, set)[0].Status)

	require.NoError(t, os.Symlink(".", filepath.Join(dir, "p", "circle")))
	assert.Contains(t, bucket.run(t, set)[0].Reason, "symbolic links")

	require.NoError(t, os.Remove(filepath.Join(dir, "p", "circle")))
	require.NoError(t, os.Truncate(filepath.Join(dir, "shared", "more.rego"), 33<<20))
	assert.Contains(t, bucket.run(t, set)[0].Reason, "larger than 32 MiB")
}

func TestAPolicyThatRunsOutOfMemoryTakesNoOtherWithIt(t *testing.T) {
	rego := "package terraform\nfine := []\ns0 := sprintf(\"%1000000s\", [\"\"])\ngreedy contains count(s40)\n"
	for i := range 40 {
		rego += fmt.Sprintf("s%d := concat(\"\", [s%d, s%[2]d, s%[2]d, s%[2]d])\n", i+1, i)
	}
	results := decide(t, check.Policy{Path: "p"}, files{
		"p/main.rego":    rego,
		"p/policies.hcl": "policy \"a\" { query = \"data.terraform.greedy\" }\npolicy \"b\" { query = \"data.terraform.fine\" }",
	})
	assert.Equal(t, []check.Status{check.Errored, check.Passed}, []check.Status{results[0].Status, results[1].Status})
	assert.Contains(t, results[0].Reason, "at the limit of 512 MiB of memory")
}
