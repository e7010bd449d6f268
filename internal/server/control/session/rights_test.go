package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestWorkspaceIsNotFoundWithoutThePermission(t *testing.T) {
	w := ct.New(t)
	web, other := w.Workspace("web"), w.Workspace("other")
	w.Admin.StartRun(web)
	job := w.Agent().Start(model.PhasePlan)
	planner, engine := w.Granted("plan", web), w.Bearer(job.RunToken)

	for name, c := range map[string]struct {
		caller       ct.Caller
		workspace    *model.Workspace
		holds, lacks model.Permissions
	}{
		"a reader":               {w.Granted("read", web), web, model.ReadState, model.PlanRuns},
		"a planner":              {planner, web, model.PlanRuns, model.ApplyRuns},
		"a planner elsewhere":    {planner, other, 0, model.ReadWorkspace},
		"a writer":               {w.Granted("write", web), web, model.ApplyRuns | model.WriteState, model.AdministerWorkspace},
		"its organization":       {w.Bearer(w.Token(model.TokenOrganization, ct.Organization)), web, model.DeleteWorkspace, model.ApplyRuns},
		"another organization":   {w.OtherOrganization("rival"), web, 0, model.ReadWorkspace},
		"an auditor":             {w.Bearer(w.Token(model.TokenAudit, ct.Organization)), web, 0, model.ReadWorkspace},
		"its run's engine":       {engine, web, model.ReadState, model.ReadVariables},
		"another's run's engine": {engine, other, 0, model.ReadState},
		"its job's agent":        {job.Caller, web, 0, model.ReadWorkspace},
	} {
		load := func(need model.Permissions) error {
			return c.caller.Try(func(s *session.Session) error { return ct.Err(s.Workspace(c.workspace.ID, need)) })
		}
		require.NoError(t, load(c.holds), name)
		require.ErrorIs(t, load(c.lacks), model.ErrNotFound, name)
	}

	require.NoError(t, job.FinishPlan(agentproto.Result{}))
	require.ErrorIs(t, ct.Refusal(engine, workspaces.Get, web.ID), model.ErrUnauthorized, "a run's token ends with its job")
}
