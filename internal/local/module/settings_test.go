package module

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/protocol/check"
)

const fullSettings = `source: git::https://example.com/net.git?ref=v1
sourcePath: modules/vpc
engine: {name: terraform, version: 1.10}
variables:
  shape: &shape {size: 3, ratio: 0.5, on: true, none: null, list: [a, "1"]}
  merged: {<<: *shape, size: 4}
  asTyped: [1.10, 0644, 012345678901, 2024-01-01, no, 12345678901234567890123]
  script: |
    one
    two
env: {RETRIES: 3}
backend: {type: s3, config: {bucket: b}}
providers:
  aws.west: {region: us-west-2}
flags: {plan: [-parallelism=2]}
checks:
  lint:
  security: {enforcement: mandatory, minSeverity: HIGH}
  tags: {values: {team: web}}
  cost: {enforcement: advisory, maxMonthly: 100}
  policies: [{path: policy, decision: terraform/deny, enforcement: mandatory}]
`

func TestSettingsKeepWhatWasTyped(t *testing.T) {
	s, err := ParseSettings([]byte(fullSettings))
	require.NoError(t, err)
	require.Equal(t, "1.10", s.Engine.Version)
	require.Equal(t, "modules/vpc", s.Path)
	require.Equal(t, map[string]string{"RETRIES": "3"}, s.Env)
	require.Equal(t, &check.Lint{}, s.Checks.Lint)
	require.Equal(t, 100.0, *s.Checks.Cost.MaxMonthly)
	for name, want := range map[string]string{
		"merged":  `{"list":["a","1"],"none":null,"on":true,"ratio":0.5,"size":4}`,
		"asTyped": `["1.10","0644","012345678901","2024-01-01","no",12345678901234567890123]`,
		"script":  `"one\ntwo\n"`,
	} {
		got, err := ctyjson.SimpleJSONValue{Value: s.Variables[name]}.MarshalJSON()
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}

	windows := strings.ReplaceAll(fullSettings, "\n", "\r\n")
	for _, variant := range []string{
		"\ufeff" + fullSettings, windows, "\ufeff" + windows, strings.TrimSpace(fullSettings), "---\n" + fullSettings + "---\n",
	} {
		same, err := ParseSettings([]byte(variant))
		require.NoError(t, err)
		require.Equal(t, s, same)
	}
}

func laughs() string {
	text := "variables:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

var badSettings = map[string]string{
	"source: .\nsorcePath: a\n":                          `line 2: unknown key "sorcePath"; did you mean "sourcePath"?`,
	"\ufeffchecks:\r\n  cost:\r\n    maxmonthly: 1\r\n":  `line 3: checks.cost: unknown key "maxmonthly"; did you mean "maxMonthly"?`,
	"flags:\n  destroy: []":                              `line 2: flags: unknown key "destroy"; the keys here are init, plan, apply, import`,
	"checks:\n  policies:\n    - path: a\n    - name: b": "line 4: checks.policies[1].path",
	"checks:\n  lint:\n    enforcement: strict":          "line 3: checks.lint.enforcement",
	"checks: {cost: {maxMonthly: hunter2}}":              "line 1: checks.cost.maxMonthly: it must be a number",
	"env:\n  A: [hunter2]":                               "line 2: env.A: it must be text",
	"env: hunter2":                                       "line 1: env: it must be a mapping",
	"env:\n  A: !hunter2 x":                              "line 2: env.A: a value that begins with ! needs quotes",
	"env:\n  TF_DATA_DIR: x":                             "line 2: env.TF_DATA_DIR",
	"env:\n  A: 1\n  A: 2":                               `line 3: env: the key "A" is also on line 2`,
	"engine:\n  version: newest":                         "line 2: engine.version",
	"engine: {name: pulumi}":                             "line 1: engine.name",
	"sourcePath: ../up":                                  "line 1: sourcePath",
	"flags:\n  plan:\n    - -out=x":                      "line 3: flags.plan[0]: loam manages the flag -out",
	"flags: {plan: [-target, a.b]}":                      "flags.plan[1]: write each flag as",
	"providers: {aws: {alias: b}}":                       "NAME.ALIAS",
	"backend:":                                           "line 1: backend: give its type",
	"source: a\n---\nsource: b":                          "line 2: a second document",
	"variables:\n\ta: 1":                                 "line 2 is indented with a tab",
	"variables:\n  a:\u00a0hunter2\n  b: 1":              "line 2 has a no-break space",
	"variables:\n\u00a0\u00a0a: hunter2":                 "line 2 has a no-break space",
	"variables:\n  a:\n  \u00a0\u00a0b: 1":               "line 3 has a no-break space",
	"```yaml\nsource: .\n```":                            "line 1 is a Markdown fence",
	"variables: &v {a: *v}":                              "nested more than 32 levels",
	"variables: &v {<<: *v}":                             "nested more than 32 levels",
	laughs():                                             "expands to more than 100000 values",
	"variables: {a: " + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}": "nested more than 32 levels",
}

func TestBadSettingsAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range badSettings {
		_, err := ParseSettings([]byte(text))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := ParseSettings([]byte(strings.Repeat("#", maxSettingsSize+1)))
	require.EqualError(t, err, "loam.yaml is larger than 1 MiB")
	_, err = ParseSettings([]byte(strings.Repeat("[", maxSettingsSize)))
	require.ErrorContains(t, err, "depth")
}

func FuzzParseSettings(f *testing.F) {
	f.Add(fullSettings)
	f.Add("")
	for text := range badSettings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := ParseSettings([]byte(text))
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), SettingsFile), err)
			return
		}
		for _, value := range settings.Variables {
			_, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
			require.NoError(t, err)
		}
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\r\ufeff") && len(text) < maxSettingsSize/4 {
			saved, err := ParseSettings([]byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")))
			require.NoError(t, err)
			require.Equal(t, settings, saved)
		}
	})
}
