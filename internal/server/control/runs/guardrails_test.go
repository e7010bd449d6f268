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

func policySet(w *ct.World, name string, checks check.Settings, projectID string) (id string) {
	w.Admin.Do(func(s *session.Session) error {
		set, err := policies.CreateSet(s, ct.Organization, ct.Change(func(set *model.PolicySetSettings) {
			set.Name, set.Checks, set.Overridable = name, checks, true
		}))
		if err != nil {
			return err
		}
		id = set.ID
		return policies.ChangeReach(s, id, policies.ReachProjects, session.AddLinks, []string{projectID})
	})
	return id
}

func mandatoryTask(w *ct.World, workspace *model.Workspace) *model.WorkspaceTask {
	return ct.Get(w.Admin, func(s *session.Session) (*model.WorkspaceTask, error) {
		task, err := policies.CreateRunTask(s, ct.Organization, ct.Change(func(task *model.RunTaskSettings) {
			task.Name, task.URL = "scan", "https://scan.example.com"
		}))
		if err != nil {
			return nil, err
		}
		mandatory := func(t *model.WorkspaceTaskSettings) { t.Enforcement = model.Mandatory }
		return policies.AttachTask(s, workspace.ID, task.ID, ct.Change(mandatory))
	})
}

func local(d *workspaces.Draft) { d.ExecutionMode = model.ExecuteLocal }

const needsOverride = "needs the right to override policies"

func TestNoWayAroundAMandatorySet(t *testing.T) {
	w := ct.New(t)
	web, free := w.Workspace("web"), w.Project("free")
	team := w.ProjectAdmin("web", web.ProjectID, free)
	policySet(w, "advice", check.Settings{Lint: &check.Lint{Enforcement: check.Advisory}}, web.ProjectID)
	require.NoError(t, team.PushState(web, 1, "a"), "an advisory set binds nobody")
	first := w.Reread(web).CurrentStateID
	policySet(w, "rules", check.Settings{Lint: &check.Lint{}}, web.ProjectID)
	move := func(d *workspaces.Draft) { d.ProjectID = free }

	require.ErrorContains(t, team.Edit(web, local), "web is under the mandatory policy set rules")
	require.ErrorContains(t, team.Edit(web, move), needsOverride)
	require.ErrorContains(t, team.PushState(web, 2), needsOverride)
	require.ErrorContains(t, team.Try(func(s *session.Session) error { return workspaces.Delete(s, web.ID, false) }), needsOverride)
	require.ErrorContains(t, team.Try(func(s *session.Session) error {
		return ct.Err(workspaces.Create(s, ct.Organization, nil, ct.Change(local, func(d *workspaces.Draft) { d.Name = "new" })))
	}), needsOverride)
	require.NoError(t, team.Lock(web))
	require.ErrorContains(t, team.Try(func(s *session.Session) error { return ct.Err(runs.RollBackState(s, web.ID, first)) }), needsOverride)
	ct.Read(team, runs.UnlockWorkspace, web.ID)

	overrider := w.Team("security", model.OrganizationAccess{ManageProjects: true, OverridePolicies: true})
	require.NoError(t, overrider.PushState(web, 2))
	require.NoError(t, overrider.Edit(web, move))
}

func TestALocalApplyIsStoppedAtItsLockAndNeverAtItsState(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web", local)
	team := w.Granted("write", web)
	require.NoError(t, team.Lock(web))
	policySet(w, "rules", check.Settings{Lint: &check.Lint{}}, web.ProjectID)

	draft := w.Draft(1, ct.State(1, "a"))
	team.Do(func(s *session.Session) error { return ct.Err(runs.CreateStateVersion(s, web.ID, draft)) })
	ct.Read(team, runs.UnlockWorkspace, web.ID)
	require.ErrorContains(t, team.Lock(web), needsOverride)
}

func TestAMandatoryTaskStaysAndJudgesAnEarlierPlan(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	team := w.Granted("admin", web)
	run := team.StartRun(web)
	w.Agent().Plan()
	attached := mandatoryTask(w, web)
	change := func(change func(*model.WorkspaceTaskSettings)) error {
		return team.Try(func(s *session.Session) error {
			return ct.Err(policies.UpdateWorkspaceTask(s, web.ID, attached.ID, ct.Change(change)))
		})
	}

	require.NoError(t, team.Approve(run))
	require.Equal(t, "run task scan has given no verdict yet", ct.Read(team, runs.Report, run).Waiting)
	require.ErrorContains(t, team.Try(func(s *session.Session) error { return policies.DetachTask(s, web.ID, attached.ID) }), needsOverride)
	require.ErrorContains(t, change(func(t *model.WorkspaceTaskSettings) { t.Enforcement = model.Advisory }), needsOverride)
	require.ErrorContains(t, change(func(t *model.WorkspaceTaskSettings) { t.Stages[0] = model.StagePrePlan }), needsOverride)
	require.NoError(t, change(func(t *model.WorkspaceTaskSettings) { t.Stages = model.Stages }))
	require.ErrorContains(t, team.Edit(web, local), "mandatory run task scan")
}

func TestAnApplyIsJudgedByTheSetsThatItsPlanDidNotMeet(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	lint := check.Settings{Lint: &check.Lint{}}
	failed := func(set string) []check.Result {
		return []check.Result{{Check: check.KindLint, Set: set, Status: check.Failed}}
	}
	policySet(w, "rules", lint, web.ProjectID)
	run := w.Admin.StartRun(web)
	require.NoError(t, agent.Start(model.PhasePlan).FinishPlan(agentproto.Result{HasChanges: true, Checks: failed("rules")}))
	require.NoError(t, act(w.Admin, runs.Override, run))

	freeze := policySet(w, "freeze", lint, web.ProjectID)
	require.NoError(t, w.Admin.Approve(run))
	apply := agent.Start(model.PhaseApply)
	require.Len(t, apply.PolicySets, 1, "the override holds for the set that it was made for")
	require.Equal(t, "freeze", apply.PolicySets[0].Name)
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Errored, Checks: failed("freeze")}))
	report := ct.Read(w.Admin, runs.Report, run)
	require.Contains(t, report.Blocked, "freeze")
	require.False(t, report.BlockLifted)

	w.Admin.Do(func(s *session.Session) error { return policies.DeleteSet(s, freeze) })
	require.True(t, ct.Read(w.Admin, runs.Report, run).BlockLifted)
}

func TestATeamCannotForceAnOwnersLock(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	team := w.Granted("admin", web)
	require.NoError(t, w.Admin.Lock(web))
	require.ErrorContains(t, ct.Refusal(team, runs.ForceUnlockWorkspace, web.ID), "only an owner")
	require.ErrorContains(t, team.Try(func(s *session.Session) error { return workspaces.Delete(s, web.ID, false) }), "only an owner")
	ct.Read(w.Admin, runs.ForceUnlockWorkspace, web.ID)

	require.NoError(t, w.Granted("write", web).Lock(web))
	require.Empty(t, ct.Read(team, runs.ForceUnlockWorkspace, web.ID).LockedBy)
}

func TestAWaitingRunSaysWhatFor(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	waiting := func(run string) string { return ct.Read(w.Admin, runs.Report, run).Waiting }
	first, second := w.Admin.StartRun(web), w.Admin.StartRun(web)
	require.Equal(t, "none of the server's own agents is connected", waiting(first))
	require.Equal(t, "the workspace is locked by "+first, waiting(second))
	w.Agent().Start(model.PhasePlan)
	require.Empty(t, waiting(first))
	require.Equal(t, "all of the server's own agents are busy", waiting(w.Admin.StartRun(w.Workspace("other"))))
}
