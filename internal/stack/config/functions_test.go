package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/test/testtools"
)

var calls = strings.Split(`sum([1, 2.5, "3"])
replace("a-b-c", "/-(.)/", "_$1")
replace("a/b", "/", "-")
[startswith("ab", "a"), endswith("ab", "a"), strcontains("ab", "")]
[basename("a/b.txt"), dirname("a/b.txt"), dirname("")]
[alltrue([]), alltrue([true, "false"]), anytrue([]), anytrue([false, true])]
[alltrue([true, null]), anytrue([null, true])]
[coalesce("", null, "a"), coalesce(null, 1, "b")]
[lookup({ a = 1 }, "a"), lookup({ a = 1 }, "b", null), lookup(tomap({ a = "x" }), "b", "y")]
[length("né😀"), length({ a = 1 }), length(toset([1, 1])), length([])]
[index(["a", "b"], "b"), index([1, "b"], 1)]
[one([]), one(["a"]), one(toset([1]))]
[matchkeys(["a", "b"], ["x", "y"], ["y"]), matchkeys(["a"], ["x"], ["z"]), matchkeys(["a"], [1], ["1"])]
[transpose({ a = ["1", "2"], b = ["2"] }), transpose({})]
[element(["a", "b"], 3), contains(["a"], "a"), flatten([[1], [[2]]]), range(1, 7, 2), merge({ a = 1 }, null, { b = 2 })]
[format("%05.1f %q", 2.55, "a"), formatlist("%s!", ["a"]), title("a b"), substr("hello", -3, -1), indent(2, "a\nb")]
[base64encode("é"), base64decode("w6k="), urlencode("a b/c"), base64sha256("a"), base64sha512("a"), md5("a"), sha1("a")]
[yamlencode({ a = [1, "b"] }), yamldecode("a: [1, yes]"), csvdecode("a,b\n1,2"), jsonencode({ a = "<" })]
[cidrsubnet("10.0.0.0/16", 8, 2), cidrhost("10.0.0.0/24", -1), cidrnetmask("10.0.0.0/12"), cidrsubnets("10.0.0.0/16", 4, 8)]
[cidrcontains("10.0.0.0/16", "10.0.3.1"), cidrcontains("10.0.0.0/16", "10.0.0.0/8"), cidrcontains("10.0.0.0/16", "10.0.1.0/24")]
[formatdate("DD MMM YYYY", "2026-01-02T03:04:05Z"), timeadd("2026-01-02T03:04:05Z", "1h")]
timecmp("2026-01-02T03:04:05Z", "2026-01-02T03:04:05+01:00")
[uuidv5("dns", "example.com"), urldecode("a+b%2Fc")]
[try(tonumber("a"), "b"), can(regex("^a", "b")), tostring(1), tobool("true"), tolist([1, "a"]), tomap({ a = 1, b = "c" })]
[issensitive(sensitive(1)), issensitive(1), nonsensitive(sensitive("a")), ephemeralasnull("a")]
[file("hello.tpl"), filebase64("hello.tpl"), fileexists("hello.tpl"), fileexists("no"), templatefile("hello.tpl", { name = "you" })]
[filemd5("hello.tpl"), filesha1("hello.tpl"), filesha256("hello.tpl"), filesha512("hello.tpl")]
[filebase64sha256("hello.tpl"), filebase64sha512("hello.tpl")]
templatestring("Hello, $${upper(name)}", { name = "you" })`, "\n")

func TestFunctionsAgreeWithTofu(t *testing.T) {
	const template = "Hello, ${upper(name)}!\n"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hello.tpl"), []byte(template), 0o600))
	console := exec.Command(testtools.Program(t, "tofu"), "console")
	var problems bytes.Buffer
	console.Dir, console.Env, console.Stderr = dir, []string{"HOME=" + dir}, &problems
	console.Stdin = strings.NewReader("jsonencode([" + strings.Join(calls, ", ") + "])")
	printed, err := console.Output()
	require.NoError(t, err, problems.String())
	var quoted string
	var want []json.RawMessage
	require.NoError(t, json.Unmarshal(bytes.ReplaceAll(printed, []byte("$${"), []byte("${")), &quoted), "%s", printed)
	require.NoError(t, json.Unmarshal([]byte(quoted), &want))

	for i, call := range calls {
		stack, err := load("-- hello.tpl --\n" + template + components + `output "a" { value = ` + call + ` }`)
		if assert.NoError(t, err) {
			got, err := ctyjson.SimpleJSONValue{Value: outputsOf(t, stack)["a"]}.MarshalJSON()
			require.NoError(t, err, call)
			assert.JSONEq(t, string(want[i]), string(got), call)
		}
	}
}
