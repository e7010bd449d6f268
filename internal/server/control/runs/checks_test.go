package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/check"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestChecksStandBetweenAPlanAndItsApply(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web", func(d *workspaces.Draft) { d.AutoApply = true }), w.Agent()
	w.Admin.Do(func(s *session.Session) error {
		return ct.Err(policies.CreateSet(s, ct.Organization, ct.Change(func(set *model.PolicySetSettings) {
			set.Name, set.Global, set.Overridable, set.Checks.Lint = "rules", true, true, &check.Lint{}
		})))
	})
	plan := func(results ...check.Result) *model.Run {
		run := w.Admin.StartRun(web)
		require.NoError(t, agent.Start(model.PhasePlan).FinishPlan(agentproto.Result{HasChanges: true, Checks: results}))
		return w.Run(run)
	}
	require.Contains(t, plan().Error, "did not run the checks of policy set rules")

	blocked := plan(check.Result{Check: check.KindLint, Set: "rules", Enforcement: check.Mandatory, Status: check.Failed})
	require.Equal(t, model.RunPostPlanAwaitingDecision, blocked.Status)
	require.ErrorIs(t, w.Admin.Approve(blocked.ID), model.ErrConflict)
	require.ErrorIs(t, act(w.Granted("admin", web), runs.Override, blocked.ID), model.ErrNotFound)

	overrider := w.Team("security", model.OrganizationAccess{OverridePolicies: true})
	w.Events()
	require.NoError(t, act(overrider, runs.Override, blocked.ID))
	require.Equal(t, model.RunApplyQueued, w.Run(blocked.ID).Status)
	require.Equal(t, []string{"acme/web: override run"}, w.Audit())
}
