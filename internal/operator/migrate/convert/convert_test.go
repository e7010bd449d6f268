package convert_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/internal/format/manifest"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
)

var options = convert.Options{TokenSecret: "tfc-operator", VariablesSecret: "workspacesecrets"}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(t, err)
	return string(text)
}

func asList(t testing.TB, documents string) string {
	var items []json.RawMessage
	for document := range strings.SplitSeq(documents, "---\n") {
		item, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		items = append(items, item)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(t, err)
	return string(list)
}

func convertAll(t *testing.T, text string) (results []*convert.Result, err error) {
	file, err := convert.Read(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	for _, w := range file.Workspaces {
		result := convert.Convert(w, options, nil)
		if err := result.Validate(t.Context()); err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func equalYAML(t *testing.T, want string, got any) {
	t.Helper()
	text, err := yaml.Marshal(got)
	require.NoError(t, err)
	assert.YAMLEq(t, want, string(text))
}

func TestConvert(t *testing.T) {
	results, err := convertAll(t, sample(t))
	require.NoError(t, err)
	web, network := results[0], results[1]
	equalYAML(t, `
apiVersion: app.terraform.io/v1alpha2
kind: Workspace
metadata: {name: web, namespace: shop, labels: {team: retail}}
spec:
  organization: acme
  token: {secretKeyRef: {name: tfc-operator, key: token}}
  name: shop-web
  adoptionPolicy: safe
  applyMethod: manual
  deletionPolicy: retain
  outputsFormat: v1
  runOnChange: true
  terraformVersion: 1.5.7
  executionMode: agent
  agentPool: {name: inside}
  sshKey: {name: deploy}
  terraformVariables:
    - {name: size, value: "3"}
    - {name: zones, hcl: true, value: "[\"a\",\n \"b\"]"}
    - {name: password, sensitive: true, valueFrom: {secretKeyRef: {name: workspacesecrets, key: password}}}
  environmentVariables: [{name: AWS_REGION, valueFrom: {configMapKeyRef: {name: aws, key: region}}}]
  runTriggers: [{name: network}]
  notifications: [{name: chat, type: slack, enabled: false, url: "https://chat.example.com/hook", triggers: ["run:errored"]}]
`, web.Workspace)
	equalYAML(t, `
organization: acme
token: {secretKeyRef: {name: tfc-operator, key: token}}
name: operator
deletionPolicy: retain
module: {source: acme/queue/aws, version: 2.0.0}
workspace: {name: shop-web}
variables: [{name: size}, {name: zones}, {name: password}]
outputs: [{name: url, from: queue_url}, {name: arn}]
`, web.Module.Spec)
	assert.Nil(t, network.Module)
	assert.Equal(t, "network", network.Workspace.Spec.Name)
	equalYAML(t, `{oAuthTokenID: ot-1, repository: acme/network, branch: main}`, network.Workspace.Spec.VersionControl)

	notes := strings.Join(append(web.Notes, network.Notes...), "\n")
	for _, field := range []string{
		"spec.colour", "spec.secretsMountPath", "spec.notifications[1].users", "spec.terraformVersion", "spec.vcs.ingress_submodules",
	} {
		assert.Contains(t, notes, field)
	}
}

func TestUsersBecomeAddresses(t *testing.T) {
	file, err := convert.Read(strings.NewReader(sample(t)), "")
	require.NoError(t, err)
	result := convert.Convert(file.Workspaces[0], options, map[string]string{"user-1": "ops@example.com"})
	assert.Equal(t, []string{"ops@example.com"}, result.Workspace.Spec.Notifications[1].EmailUsers)
	diff, err := result.Diff(file.Workspaces[0])
	require.NoError(t, err)
	assert.NotContains(t, diff, "chat.example.com")
}

func TestAnyWayOfSavingGivesTheSame(t *testing.T) {
	clean := sample(t)
	want, err := convertAll(t, clean)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	list, err := yaml.JSONToYAML([]byte(asList(t, clean)))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"List": string(list), "JSON": asList(t, clean), "UTF-16": utf16, "BOM": "\ufeff" + clean,
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"other documents":  "---\n# nothing\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s}}\n---\n" + clean + "---\n",
	} {
		got, err := convertAll(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	clean := sample(t)
	edit := func(old, replacement string) string { return strings.Replace(clean, old, replacement, 1) }
	for want, text := range map[string]string{
		"it holds no Workspace":                       "",
		"document 1: it is not a Kubernetes object":   "hello",
		"document 2: it has no apiVersion or no kind": edit("---\napiVersion", "---\napiversion_"),
		"larger than 16 MiB":                          strings.Repeat("#", manifest.MaxFile+1),
		"lines and values":                            strings.Repeat("1,", 1e6+1),
		"written out":                                 "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]",
		"exceeded max depth":                          strings.Repeat("[", 20_000),
		"excessive aliasing": "a: &a [" + strings.Repeat("1,", 200) + "]\nb: &b [" + strings.Repeat("*a,", 200) +
			"]\nc: [" + strings.Repeat("*b,", 200) + "]",
		`line 20: key "sshKeyID" already set`:             edit("colour", "sshKeyID"),
		"value must be a string: put it in quotes":        edit(`"3"`, "3"),
		`kind is "workspace"`:                             edit("kind: Workspace", "kind: workspace"),
		`apiVersion is "app.terraform.io/v1"`:             edit("v1alpha1", "v1"),
		"give --namespace":                                edit("  namespace: shop\n", ""),
		"document 3: Workspace shop/web is in the file":   clean + "---\n" + clean,
		"Workspace's spec.organization: should be at":     edit("  organization: acme\n", ""),
		"variable names must be unique":                   edit("key: zones", "key: size"),
		"spec.notifications[0]: type generic needs a":     edit("type: slack", "type: generic"),
		"spec.notifications[0].url: should match":         edit("https://chat.example.com/hook", "hunter2"),
		"spec.outputs[0].moduleOutputName is missing":     edit("      moduleOutputName: queue_url\n", ""),
		"spec.variables[0] has no value and no valueFrom": edit(`value: "3"`, `vaule: "3"`),
	} {
		_, err := convertAll(t, text)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

// Whatever Read takes either is refused, or gives objects that keep the remote name and the module's address.
func FuzzRead(f *testing.F) {
	clean := sample(f)
	for _, seed := range []string{
		clean, asList(f, clean), "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "", "---", "? [a]\n: .nan",
		"{apiVersion: v1, kind: List, items: [null, 1, {apiVersion: v1, kind: List}]}",
		"{apiVersion: app.terraform.io/v1alpha1, kind: Workspace, metadata: {name: a}, spec: null}",
		"{apiVersion: app.terraform.io/v1alpha1, kind: Workspace, metadata: {name: a}, spec: {variables: [null, {valueFrom: {}}], outputs: " +
			"[{}], module: {}}}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := convert.Read(bytes.NewReader(text), "default")
		if err != nil {
			return
		}
		require.NotEmpty(t, file.Workspaces)
		for _, w := range file.Workspaces {
			result := convert.Convert(w, options, nil)
			if result.Validate(t.Context()) != nil {
				continue
			}
			_, err := result.Diff(w)
			require.NoError(t, err)
			spec := result.Workspace.Spec
			require.True(t, strings.HasSuffix(spec.Name, w.Name))
			require.Len(t, w.Spec.Variables, len(spec.TerraformVariables)+len(spec.EnvironmentVariables))
			if result.Module != nil {
				require.Equal(t, []string{"operator", spec.Name}, []string{result.Module.Spec.Name, result.Module.Spec.Workspace.Name})
			}
		}
	})
}
