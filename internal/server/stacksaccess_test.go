package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func TestWhoMayOnlyPlanAStackGetsNothingApplied(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		s, agent := w.stack("web", `"auto-apply":true`), w.agent()
		s.push(chainComponents, oneDeployment)
		agent.applyChain("made")
		settled := s.await(tfe.DeploymentRunStatusSucceeded)
		team, token := w.team("planners")
		must(w.api.TeamProjectAccess.Add(w.ctx, tfe.TeamProjectAccessAddOptions{
			Access: tfe.TeamProjectAccessCustom, Team: team, Project: must(w.api.Stacks.Read(w.ctx, s.id)).Project,
			WorkspaceAccess: &tfe.TeamProjectAccessWorkspacePermissionsOptions{Runs: new(tfe.WorkspaceRunsPermissionPlan)},
		}))
		create := "POST /api/v2/stacks/" + s.id + "/stack-configurations?source=reuse"
		status, answer := w.send(token, create, nil)
		require.Equal(t, http.StatusUnprocessableEntity, status)
		require.Contains(t, answer, "must be speculative")
		status, _ = w.send(token, "GET "+loamapi.Prefix+"/stacks/"+s.id+"/outputs", nil)
		require.Equal(t, http.StatusNotFound, status)

		var created struct{ Data struct{ ID string } }
		w.expect(token, create, `{"data":{"attributes":{"speculative":true,"destroy-all":true}}}`, &created)
		require.True(t, agent.planComponent().Options.PlanOnly)
		require.True(t, agent.planComponent().Options.PlanOnly)
		require.Eventually(t, func() bool {
			return must(w.api.StackDeploymentGroups.ReadByName(w.ctx, created.Data.ID,
				"dev_default")).Status == tfe.DeploymentGroupStatusSucceeded
		}, patience, 10*time.Millisecond)
		require.Equal(t, settled, s.status().Deployments[0])

		configurations := loamapi.Prefix + "/stack-configurations/"
		status, _ = w.send(token, "POST "+configurations+settled.ConfigurationID+"/cancel", nil)
		require.Equal(t, http.StatusConflict, status)
		_, stranger := w.team("strangers")
		for _, route := range []string{"GET " + configurations + "%s/status", "POST " + configurations + "%s/cancel"} {
			status, _ = w.send(stranger, fmt.Sprintf(route, created.Data.ID), nil)
			require.Equal(t, http.StatusNotFound, status, route)
		}
	})
}

func TestApplyIsRefusedWhenAStoredValueHasChangedSinceItsPlan(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		s, agent := w.stack("web", ""), w.agent()
		set := must(w.api.VariableSets.Create(w.ctx, org, &tfe.VariableSetCreateOptions{Name: new("names"), Global: new(true)}))
		variable := must(w.api.VariableSetVariables.Create(w.ctx, set.ID, &tfe.VariableSetVariableCreateOptions{
			Key: new("name"), Value: new("first"), Category: new(tfe.CategoryTerraform),
		}))
		rename := func(name string) {
			must(w.api.VariableSetVariables.Update(w.ctx, set.ID, variable.ID, &tfe.VariableSetVariableUpdateOptions{Value: &name}))
		}
		s.push(chainComponents,
			"store \"varset\" \"s\" {\n name = \"names\"\n category = \"terraform\"\n}\n"+
				"deployment \"dev\" { inputs = { name = store.varset.s.stable.name } }")
		agent.planComponent()
		agent.planComponent()
		round := s.await(tfe.DeploymentRunStatusPreDeployingPendingOperator)

		// Before the approval, that means another round.
		rename("second")
		s.approve(round.PlanID)
		require.Equal(t, `"second"`, agent.planComponent().Component.Inputs["in"].Expression)
		agent.planComponent()
		round = s.await(tfe.DeploymentRunStatusDeployingPendingOperator)

		// After it, the agent is given the reason in place of the work.
		s.approve(round.PlanID)
		w.awaitStatus(&tfe.Run{ID: round.Components[0].RunID}, tfe.RunApplyQueued)
		rename("third")
		require.Contains(t, agent.start().Component.Problem, "its inputs have changed since it was planned")
	})
}

func TestAComponentsForgottenLockCanBeForced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.stack("web", "")
	s.push(chainComponents, oneDeployment)
	component := w.agent().planComponent().WorkspaceID
	require.True(t, must(w.api.Workspaces.ReadByID(w.ctx, component)).Permissions.CanForceUnlock)
	must(w.api.Workspaces.ForceUnlock(w.ctx, component))
	must(w.api.Workspaces.Lock(w.ctx, component, tfe.WorkspaceLockOptions{}))
	require.False(t, must(w.api.Workspaces.ForceUnlock(w.ctx, component)).Locked)
}
