package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/stack/plan"
)

func TestALateApprovalGetsFreshCredentials(t *testing.T) {
	facts := factsOf(t, `
provider "p" "main" {
  config { token = sensitive(component.cluster.out) }
}
component "cluster" { source = "./m" }
component "app" {
  source    = "./m"
  providers = { p = provider.p.main }
}`)
	facts.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	p := plan.New(plan.Options{})
	next := func(kind plan.Kind, address string, result work.Result) work.Spec {
		t.Helper()
		actions := slices.DeleteFunc(p.Advance(facts), func(a plan.Action) bool { return a.Kind == plan.Remember })
		require.Len(t, actions, 1)
		action := actions[0]
		require.Equal(t, string(kind)+" "+address, string(action.Kind)+" "+action.Address)
		result.Digest = action.Spec.Digest
		p.Report(kind, address, plan.Outcome{Plan: &result})
		return action.Spec
	}
	next(plan.Plan, "component.cluster", work.Result{ReadsData: true, Outputs: outputs("old")})
	planned := next(plan.Plan, "component.app", work.Result{HasChanges: true})
	require.Equal(t, `"old"`, planned.Variables()[0].Value)
	p.Advance(facts)
	require.Equal(t, plan.PhaseWaiting, p.Phase)

	facts.Now = facts.Now.Add(time.Hour)
	p.Approve()
	require.True(t, next(plan.Refresh, "component.cluster", work.Result{Outputs: outputs("new")}).Refresh)
	applied := next(plan.Apply, "component.app", work.Result{})
	require.Equal(t, []work.Variable{{Name: planned.Variables()[0].Name, Value: `"new"`, Ephemeral: true}}, applied.Variables())
	require.Equal(t, planned.Digest, applied.Digest)
}
