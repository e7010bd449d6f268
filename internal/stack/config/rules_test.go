package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/stack/config"
)

func TestAutoApproveRules(t *testing.T) {
	check := func(condition string) string {
		return "{\ncheck {\ncondition = " + condition + "\nreason = \"No.\"\n}\n}\n"
	}
	current := func(condition string) string {
		return `deployment_group "dev_default" { auto_approve_checks = [deployment_auto_approve.r] }` + "\n" +
			`deployment_auto_approve "r" ` + check(condition)
	}
	beta := func(condition string) string { return `orchestrate "auto_approve" "r" ` + check(condition) }
	round := config.Run{Replans: 1, Warnings: []string{"Deprecated"}, Changes: map[string]config.Tally{
		`component.a["x"]`: {Known: loamapi.Changes{Add: 1}},
		`component.a["y"]`: {Known: loamapi.Changes{Add: 1, Destroy: 1}}, "component.b": {},
	}}
	decide := func(rules string, round config.Run) (bool, []string) {
		stack := mustLoad(t, deployments+"deployment \"dev\" {}\ndeployment \"prod\" {}\n"+rules)
		return stack.AutoApproves(stack.Deployments[0], round)
	}
	for condition, want := range map[string]bool{
		`context.plan.changes.remove == 0`:                                                     false,
		`context.plan.changes.total == 3 && context.plan.replans == 1`:                         true,
		`context.plan.component_changes["component.a"].add == 2`:                               true,
		`context.plan.component_changes["component.b"].total == 0`:                             true,
		`context.plan.component_changes["component.none"].total == 0`:                          false,
		`context.plan.deployment == deployment.dev`:                                            true,
		`context.plan.deployment == deployment.prod`:                                           false,
		`context.plan.deployment.deployment_name == "dev"`:                                     true,
		`context.success && context.plan.applyable && context.plan.mode == "normal"`:           true,
		`context.operation == "plan" && context.warnings[*].summary == tolist(["Deprecated"])`: true,
	} {
		for _, spelling := range []func(string) string{current, beta} {
			approved, objections := decide(spelling(condition), round)
			require.Equal(t, want, approved, "%s%q", spelling(condition), objections)
			require.Equal(t, want, len(objections) == 0)
		}
	}

	approved, _ := decide("", round)
	require.False(t, approved, "without rules")
	approved, _ = decide(beta("true"), config.Run{Errors: []string{"It failed."}})
	require.False(t, approved, "with errors")

	both := `deployment_group "listing" {
  deployments         = [deployment.dev]
  auto_approve_checks = [deployment_auto_approve.r, deployment_auto_approve.empty_plan]
}
deployment_auto_approve "r" ` + check("true")
	approved, objections := decide(both, round)
	require.False(t, approved)
	require.Equal(t, []string{"empty_plan: The plan changes resources."}, objections)
	approved, _ = decide(both, config.Run{})
	require.True(t, approved)
}

func TestRulesDoNotHoldOverWhatIsUnknown(t *testing.T) {
	const unknown = "r: It depends on what cannot be planned yet: component.later."
	for _, test := range []struct {
		condition string
		unplanned config.Unplanned
		objection string
	}{
		{"context.plan.changes.total < 3", config.UnplannedNothing, ""},
		{"context.plan.changes.total < 3", config.UnplannedAdditions, unknown},
		{"context.plan.changes.total == 0", config.UnplannedAdditions, "r: No."},
		{"context.plan.changes.remove == 0", config.UnplannedAdditions, ""},
		{"context.plan.changes.remove == 0", config.UnplannedAnything, unknown},
		{"try(context.plan.changes.remove == 0, true)", config.UnplannedAnything, unknown},
		{"alltrue([for c in context.plan.component_changes : c.remove == 0])", config.UnplannedAnything, unknown},
		{`context.plan.component_changes["component.now"].remove == 0`, config.UnplannedAnything, ""},
		{"context.plan.deployment == deployment.dev", config.UnplannedAnything, ""},
		{"context.plan.changes.move == 1 && context.plan.changes.forget == 1", config.UnplannedNothing, ""},
	} {
		rule := fmt.Sprintf("orchestrate \"auto_approve\" \"r\" {\ncheck {\ncondition = %s\nreason = \"No.\"\n}\n}", test.condition)
		stack := mustLoad(t, deployments+"deployment \"dev\" {}\n"+rule)
		approved, objections := stack.AutoApproves(stack.Deployments[0], config.Run{Changes: map[string]config.Tally{
			"component.now": {Known: loamapi.Changes{Move: 1, Forget: 1}}, "component.later": {Unplanned: test.unplanned},
		}})
		require.Equal(t, test.objection, strings.Join(objections, ""), test.condition)
		require.Equal(t, test.objection == "", approved, test.condition)
	}
}
