package check

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sample = Report{Results: []Result{
	Result{Check: KindLint, Enforcement: Advisory}.Conclude(
		[]Finding{{Rule: "unused", Severity: Medium, File: "a b.tf", Line: 3, Message: "Not\x1b[2J used."}}, nil),
	Result{Check: KindSecurity, Set: "base"}.Conclude([]Finding{
		{Rule: "R2", Severity: Low, Resource: "aws_s3_bucket.b", Message: "No logs."},
		{Rule: "R1", Severity: High, Resource: "aws_s3_bucket.b", File: "main.tf", Line: 9, Message: "Public."},
	}, nil),
	Result{Check: KindCost, Cost: &Estimate{Currency: "USD", After: 7.3, Delta: 7.3, Resources: []ResourceCost{
		{Address: "aws_instance.i", Pricing: Priced, Before: new(0.0), After: new(7.3), Note: "Linux t3.micro"},
		{Address: "aws_s3_bucket.b", Pricing: UsageBased, Before: new(0.0), Note: "by use"},
	}}}.Conclude(nil, nil),
	Result{Check: KindPolicy, Name: "p"}.Conclude(nil, errors.New("no such rule")),
}}

func TestText(t *testing.T) {
	var text strings.Builder
	require.NoError(t, sample.WriteText(&text))
	assert.Equal(t, `FAILED   lint (advisory)
  MEDIUM    unused  a b.tf:3
            Not [2J used.

FAILED   security (mandatory, from policy set base)
  HIGH      R1  aws_s3_bucket.b  main.tf:9
            Public.
  LOW       R2  aws_s3_bucket.b
            No logs.

PASSED   cost (mandatory)
  USD a month         before      after
  aws_instance.i        0.00       7.30  Linux t3.micro
  aws_s3_bucket.b       0.00   by usage  by use
  Total                 0.00       7.30  +7.30; 1 priced, 0 free, 1 by usage, 0 not priced

ERRORED  policy p (mandatory)
  no such rule

Checks: 1 passed, 2 failed, 1 errored. A mandatory check blocks this plan.
`, text.String())
	assert.Equal(t, "security R1 (policy set base) on aws_s3_bucket.b: Public; security R2 (policy set base) on aws_s3_bucket.b: No logs; "+
		"policy p could not run: no such rule", sample.Summary())
	assert.Empty(t, Report{Results: sample.Results[:1]}.Summary())
}

func TestSARIF(t *testing.T) {
	var text strings.Builder
	require.NoError(t, Report{Results: []Result{sample.Results[0], sample.Results[3]}}.WriteSARIF(&text))
	assert.JSONEq(t, `{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "loam", "rules": [{"id": "unused"}]}},
		"invocations": [{"executionSuccessful": false, "toolExecutionNotifications": [
			{"level": "error", "message": {"text": "policy p could not run: no such rule"}, "properties": {"check": "policy",
				"enforcement": "mandatory"}}]}],
		"results": [{"ruleId": "unused", "level": "warning", "message": {"text": "Not\u001b[2J used."},
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a%20b.tf"}, "region": {"startLine": 3}}}],
			"properties": {"check": "lint", "enforcement": "advisory", "severity": "MEDIUM"}}]}]}`, text.String())
}

func TestAResultKeepsItsGravestFindings(t *testing.T) {
	var findings []Finding
	for line := range MaxFindings + 1 {
		findings = append(findings, Finding{Severity: Info, Line: line})
	}
	assert.Equal(t, Passed, Result{}.Conclude(findings, nil).Status)
	result := Result{}.Conclude(append(findings, Finding{Severity: Low}), nil)
	assert.Equal(t, []any{Failed, MaxFindings, 2}, []any{result.Status, len(result.Findings), result.Omitted})
}

func TestValidationNamesTheField(t *testing.T) {
	for text, field := range map[string]string{
		`{"lint": {"enforcement": "hard"}}`:               "checks.lint.enforcement",
		`{"lint": {"config": "a", "rules": {"b": true}}}`: "checks.lint.config",
		`{"security": {"minSeverity": "SEVERE"}}`:         "checks.security.minSeverity",
		`{"security": {"exclude": ["A", "B, C"]}}`:        "checks.security.exclude[1]",
		`{"tags": {}}`:                                      "checks.tags.values",
		`{"cost": {"maxMonthly": -1}}`:                      "checks.cost.maxMonthly",
		`{"policies": [{"path": "a", "timeout": "30"}]}`:    "checks.policies[0].timeout",
		`{"policies": [{"path": "a"}, {"path": "../etc"}]}`: "checks.policies[1].path",
	} {
		var settings Settings
		require.NoError(t, json.Unmarshal([]byte(text), &settings))
		problem, is := errors.AsType[*FieldError](settings.ValidateInherited())
		require.True(t, is, text)
		assert.Equal(t, field, problem.Field)
	}
	assert.NoError(t, Settings{Policies: []Policy{{Path: "../shared"}}}.Validate())
}
