package server_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server"
)

func planOnly(o *tfe.RunCreateOptions) { o.PlanOnly = new(true) }
func savePlan(o *tfe.RunCreateOptions) { o.SavePlan = new(true) }

func TestRunFromPlanToOutputs(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web"), w.agent()
		variable := must(w.api.Variables.Create(w.ctx, workspace.ID, tfe.VariableCreateOptions{
			Key: new("size"), Value: new("small"), Category: new(tfe.CategoryTerraform), Sensitive: new(true),
		}))
		run := w.run(workspace, func(o *tfe.RunCreateOptions) {
			o.TargetAddrs, o.Variables = []string{"thing.a"}, []*tfe.RunVariable{{Key: "zone", Value: `"a"`}}
		})
		require.Equal(t, tfe.RunPlanQueued, run.Status)

		plan := agent.start()
		w.requireStatus(run, tfe.RunPlanning)
		require.Equal(t, []agentproto.Variable{
			{Key: "size", Value: "small", Sensitive: true}, {Key: "zone", Value: `"a"`, HCL: true},
		}, plan.Variables)
		require.Equal(t, agentproto.PlanOptions{Targets: []string{"thing.a"}}, plan.Options)
		require.Equal(t, agentproto.Engine{Name: "tofu", Version: server.DefaultEngineVersion}, plan.Engine)
		status, _ := plan.send(agentproto.RouteGetState, nil)
		require.Equal(t, http.StatusNoContent, status)
		plan.log(0, "Plan: ")
		plan.log(0, "Plan: 2 to add\x03")
		status, _ = plan.send(agentproto.RouteLog+"?offset=99", "gap")
		require.Equal(t, http.StatusUnprocessableEntity, status)
		plan.finishPlan()

		run = must(w.api.Runs.ReadWithOptions(w.ctx, run.ID, &tfe.RunReadOptions{Include: []tfe.RunIncludeOpt{tfe.RunPlan, tfe.RunCreatedBy}}))
		require.Equal(t, tfe.RunPlanned, run.Status)
		require.Equal(t, &tfe.RunActions{IsConfirmable: true, IsDiscardable: true}, run.Actions)
		require.Equal(t, []int{2, 1, 0}, []int{run.Plan.ResourceAdditions, run.Plan.ResourceChanges, run.Plan.ResourceDestructions})
		counted, err := tfeclient.ReadPlan(t.Context(), w.api, run.Plan.ID)
		require.NoError(t, err)
		require.Equal(t, "2 to add, 1 to change, 0 to destroy, 3 to move, 4 to forget", counted.Changes().String())
		require.Equal(t, "admin", run.CreatedBy.Username)
		require.Equal(t, "Plan: 2 to add ", string(must(io.ReadAll(must(w.api.Plans.Logs(w.ctx, run.Plan.ID))))))
		require.JSONEq(t, `{"format_version":"1.2"}`, string(must(w.api.Plans.ReadJSONOutput(w.ctx, run.Plan.ID))))

		// What changes after the plan does not reach its apply.
		must(w.api.Variables.Update(w.ctx, workspace.ID, variable.ID, tfe.VariableUpdateOptions{Value: new("huge")}))
		require.NoError(t, w.api.Runs.Apply(w.ctx, run.ID, tfe.RunApplyOptions{Comment: new("Looks right")}))
		require.Equal(t, "Looks right", must(w.api.Comments.List(w.ctx, run.ID)).Items[0].Body)
		apply := agent.start()
		require.Equal(t, plan.Variables, apply.Variables)
		_, saved := apply.send(agentproto.RouteGetPlan, nil)
		require.Equal(t, "the plan of "+run.ID, saved)
		stored := apply.save(stateWith(1, "a"))
		require.True(t, stored.Current)
		require.Equal(t, stored, apply.save(stateWith(1, "a")), "a repeated upload")
		apply.finish(agentproto.Succeeded)
		apply.finish(agentproto.Succeeded)

		run = w.read(run)
		require.Equal(t, tfe.RunApplied, run.Status)
		require.False(t, run.StatusTimestamps.AppliedAt.Before(run.StatusTimestamps.PlanQueuedAt))
		workspace = must(w.api.Workspaces.ReadByID(w.ctx, workspace.ID))
		require.False(t, workspace.Locked)
		require.Equal(t, 1, workspace.ResourceCount)
		require.Equal(t, run.ID, workspace.CurrentRun.ID)
		require.Equal(t, stateWith(1, "a"), w.currentState(workspace))

		outputs := must(w.api.StateVersions.ListOutputs(w.ctx, workspace.CurrentStateVersion.ID, nil)).Items
		require.Equal(t, "hunter2-of-the-state", outputs[0].Value)
		require.Equal(t, []any{80.0, 443.0}, outputs[1].Value)
		guarded := must(w.api.StateVersionOutputs.ReadCurrent(w.ctx, workspace.ID)).Items[0]
		require.Nil(t, guarded.Value)
		require.Equal(t, "hunter2-of-the-state", must(w.api.StateVersionOutputs.Read(w.ctx, guarded.ID)).Value)
	})
}

func TestRunsTakeTurnsAndPlanOnlyRunsDoNotWait(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web"), w.agent()
		first, second, third := w.run(workspace), w.run(workspace), w.run(workspace)
		agent.plan()
		w.requireStatus(second, tfe.RunPending)

		speculative := w.run(workspace, planOnly)
		require.True(t, agent.plan().Options.PlanOnly)
		w.requireStatus(speculative, tfe.RunPlannedAndFinished)
		require.ErrorContains(t, w.api.Runs.Apply(w.ctx, speculative.ID, tfe.RunApplyOptions{}), "does not wait for approval")

		require.NoError(t, w.api.Runs.Discard(w.ctx, first.ID, tfe.RunDiscardOptions{}))
		w.requireStatus(second, tfe.RunPlanQueued)
		w.requireStatus(third, tfe.RunPending)
		agent.start().finish(agentproto.Succeeded)
		w.requireStatus(second, tfe.RunPlannedAndFinished)
		require.Equal(t, tfe.ApplyUnreachable, must(w.api.Applies.Read(w.ctx, second.Apply.ID)).Status)

		skipped, urgent := w.run(workspace), w.run(workspace)
		require.NoError(t, w.api.Runs.ForceExecute(w.ctx, urgent.ID))
		w.requireStatus(third, tfe.RunCanceled)
		w.requireStatus(skipped, tfe.RunDiscarded)
		w.requireStatus(urgent, tfe.RunPlanQueued)

		require.Len(t, must(w.api.Runs.List(w.ctx, workspace.ID, nil)).Items, 5)
		require.Len(t, must(w.api.Runs.List(w.ctx, workspace.ID, &tfe.RunListOptions{Operation: "plan_only"})).Items, 1)
	})
}

func TestRunKindsReachTheAgent(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web", autoApply), w.agent()
		for want, options := range map[*agentproto.PlanOptions]tfe.RunCreateOptions{
			{Destroy: true}:     {IsDestroy: new(true)},
			{RefreshOnly: true}: {RefreshOnly: new(true)},
			{SkipRefresh: true, Replace: []string{"a"}}: {Refresh: new(false), ReplaceAddrs: []string{"a"}},
		} {
			run := w.run(workspace, func(o *tfe.RunCreateOptions) { options.Workspace = workspace; *o = options })
			require.Equal(t, *want, agent.plan().Options)
			agent.start().finish(agentproto.Succeeded)
			w.requireStatus(run, tfe.RunApplied)
		}

		must(w.api.Workspaces.UpdateByID(w.ctx, workspace.ID, tfe.WorkspaceUpdateOptions{AllowDestroyPlan: new(false)}))
		_, err := w.api.Runs.Create(w.ctx, tfe.RunCreateOptions{Workspace: workspace, IsDestroy: new(true)})
		require.ErrorContains(t, err, "does not allow destroy plans")

		w.upload(workspace, tfe.ConfigurationVersionCreateOptions{Speculative: new(true)})
		require.True(t, agent.plan().Options.PlanOnly, "a speculative configuration is never applied")
	})
}

func TestCancelWaitsForTheEngineAndForceDoesNot(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web", autoApply), w.agent()
		run := w.run(workspace)
		agent.plan()
		apply := agent.start()
		require.ErrorContains(t, w.api.Runs.ForceCancel(w.ctx, run.ID, tfe.RunForceCancelOptions{}), "canceled first")
		directive := make(chan agentproto.Directive)
		go func() { directive <- apply.beat(agentproto.Continue) }()
		require.NoError(t, w.api.Runs.Cancel(w.ctx, run.ID, tfe.RunCancelOptions{}))
		require.Equal(t, agentproto.Interrupt, receive(t, directive))
		w.requireStatus(run, tfe.RunApplying)
		require.True(t, apply.save(stateWith(1, "a")).Current)
		apply.finish(agentproto.Canceled)
		w.requireStatus(run, tfe.RunCanceled)

		run = w.run(workspace)
		agent.plan()
		apply = agent.start()
		apply.created("b")
		require.NoError(t, w.api.Runs.Cancel(w.ctx, run.ID, tfe.RunCancelOptions{}))
		require.NoError(t, w.api.Runs.ForceCancel(w.ctx, run.ID, tfe.RunForceCancelOptions{}))
		require.Equal(t, agentproto.Kill, apply.beat(""))
		require.False(t, w.read(run).StatusTimestamps.ForceCanceledAt.IsZero())
		require.Equal(t, []loamapi.UnsavedResource{{Address: "thing.b", ID: "id-b", Created: true}}, w.report(run).Unsaved)
		require.False(t, must(w.api.Workspaces.ReadByID(w.ctx, workspace.ID)).Locked)
	})
}

func TestNothingButCancelInterruptsAnApply(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web", autoApply), w.agent()
		run, next := w.run(workspace), w.run(workspace)
		agent.plan()
		apply := agent.start()

		_, err := w.api.Workspaces.ForceUnlock(w.ctx, workspace.ID)
		for _, err := range []error{
			err, w.api.Workspaces.DeleteByID(w.ctx, workspace.ID), w.api.Organizations.Delete(w.ctx, org),
			w.api.Runs.ForceExecute(w.ctx, next.ID),
		} {
			require.ErrorContains(t, err, run.ID+" is applying")
		}
		_, err = w.api.Workspaces.Unlock(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrWorkspaceLockedByRun)
		require.Equal(t, agentproto.Continue, apply.beat(""))
	})
}

func TestSavedPlanAppliesOnlyToItsState(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web"), w.agent()
		applied, overtaken, waiting := w.run(workspace, savePlan), w.run(workspace, savePlan), w.run(workspace, savePlan)
		agent.plan()
		agent.plan()
		agent.plan()
		w.requireStatus(applied, tfe.RunPlannedAndSaved)
		require.False(t, must(w.api.Workspaces.ReadByID(w.ctx, workspace.ID)).Locked)

		require.NoError(t, w.api.Runs.Apply(w.ctx, applied.ID, tfe.RunApplyOptions{}))
		require.NoError(t, w.api.Runs.Apply(w.ctx, waiting.ID, tfe.RunApplyOptions{}))
		w.requireStatus(waiting, tfe.RunConfirmed)
		apply := agent.start()
		apply.save(stateWith(1, "a"))
		apply.finish(agentproto.Succeeded)

		w.requireStatus(waiting, tfe.RunDiscarded)
		require.ErrorContains(t, w.api.Runs.Apply(w.ctx, overtaken.ID, tfe.RunApplyOptions{}), "The state changed after this plan was made")

		// A plan that is still being made when the state changes is made again.
		replanned := w.run(workspace, savePlan)
		plan := agent.start()
		w.pushState(workspace, 2, "a", "b")
		plan.finishPlan()
		w.requireStatus(replanned, tfe.RunPlanQueued)
		_, state := agent.start().send(agentproto.RouteGetState, nil)
		require.Equal(t, stateWith(2, "a", "b"), state)
	})
}

func TestErroredRunExplainsItselfOnce(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace, agent := w.workspace("web"), w.agent()
		for _, logged := range []string{"", "Error: Unsupported argument\n"} {
			run, plan := w.run(workspace), agent.start()
			plan.log(0, logged)
			plan.call(agentproto.RouteFinish, agentproto.Result{Outcome: agentproto.Errored, Error: "Error: Unsupported argument"}, nil)
			w.requireStatus(run, tfe.RunErrored)
			require.Equal(t, "Error: Unsupported argument", w.report(run).Error)
			log := must(io.ReadAll(must(w.api.Plans.Logs(w.ctx, run.Plan.ID))))
			require.Equal(t, "Error: Unsupported argument", strings.TrimSpace(string(log)))
		}
	})
}

func TestRunTriggers(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		network, agent := w.workspace("network", autoApply), w.agent()
		app := w.workspace("app", func(o *tfe.WorkspaceCreateOptions) { o.AutoApplyRunTrigger = new(true) })
		trigger := must(w.api.RunTriggers.Create(w.ctx, app.ID, tfe.RunTriggerCreateOptions{Sourceable: network}))
		require.Equal(t, "network", trigger.SourceableName)
		_, err := w.api.RunTriggers.Create(w.ctx, network.ID, tfe.RunTriggerCreateOptions{Sourceable: app})
		require.ErrorContains(t, err, "cycle")
		inbound := must(w.api.RunTriggers.List(w.ctx, app.ID, &tfe.RunTriggerListOptions{RunTriggerType: tfe.RunTriggerInbound}))
		require.Equal(t, network.ID, inbound.Items[0].Sourceable.ID)

		w.run(network)
		agent.plan()
		agent.start().finish(agentproto.Succeeded)
		triggered := agent.plan()
		require.Equal(t, "app", triggered.Workspace)
		w.requireStatus(&tfe.Run{ID: triggered.RunID}, tfe.RunApplyQueued)

		require.NoError(t, w.api.RunTriggers.Delete(w.ctx, trigger.ID))
		require.Empty(t, must(w.api.RunTriggers.List(w.ctx, network.ID,
			&tfe.RunTriggerListOptions{RunTriggerType: tfe.RunTriggerOutbound})).Items)
	})
}
