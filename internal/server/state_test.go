package server_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func TestStateIsWrittenUnderTheLockAndInOrder(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace := w.workspace("web")
		_, err := w.api.StateVersions.ReadCurrent(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrResourceNotFound)
		write := func(state string, serial int64, change func(*tfe.StateVersionCreateOptions)) error {
			options := announce(state, serial)
			options.State = new(base64.StdEncoding.EncodeToString([]byte(state)))
			change(&options)
			_, err := w.api.StateVersions.Create(w.ctx, workspace.ID, options)
			return err
		}
		asIs := func(*tfe.StateVersionCreateOptions) {}
		require.ErrorContains(t, write(stateWith(5), 5, asIs), "lock the workspace")

		must(w.api.Workspaces.Lock(w.ctx, workspace.ID, tfe.WorkspaceLockOptions{Reason: new("By hand")}))
		run := w.run(workspace)
		require.Equal(t, tfe.RunPending, run.Status)
		require.NoError(t, write(stateWith(5, "a"), 5, asIs))
		otherLineage := strings.Replace(stateWith(6), "first", "second", 1)
		require.ErrorContains(t, write(stateWith(4), 4, asIs), "already has 5")
		require.ErrorContains(t, write(stateWith(5, "b"), 5, asIs), "same serial")
		require.ErrorContains(t, write(otherLineage, 6, asIs), `lineage "second"`)
		require.ErrorContains(t, write(stateWith(6), 7, asIs), "not the announced 7")
		require.ErrorContains(t, write(`{"password": hunter2}`, 6, asIs), "not valid JSON at byte 14")
		require.ErrorContains(t, write(stateWith(6), 6, func(o *tfe.StateVersionCreateOptions) { o.MD5 = announce("", 0).MD5 }), "checksum")
		require.Equal(t, stateWith(5, "a"), w.currentState(workspace))

		require.NoError(t, write(otherLineage, 6, func(o *tfe.StateVersionCreateOptions) { o.Force = new(true) }))
		versions := must(w.api.StateVersions.List(w.ctx, &tfe.StateVersionListOptions{Organization: org, Workspace: "web"})).Items
		require.Len(t, versions, 2)
		require.Equal(t, stateWith(5, "a"), string(must(w.api.StateVersions.Download(w.ctx, versions[1].DownloadURL))))

		must(w.api.Workspaces.Unlock(w.ctx, workspace.ID))
		w.requireStatus(run, tfe.RunPlanQueued)
	})
}

func TestLocks(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace := w.workspace("web")
		team, token := w.team("writers")
		must(w.api.TeamAccess.Add(w.ctx, tfe.TeamAccessAddOptions{Access: new(tfe.AccessWrite), Team: team, Workspace: workspace}))
		writer := w.ClientWith(token)
		_, err := w.api.Workspaces.Unlock(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrWorkspaceNotLocked)

		require.Equal(t, team.ID, must(writer.Workspaces.Lock(w.ctx, workspace.ID, tfe.WorkspaceLockOptions{})).LockedBy.Team.ID)
		_, err = w.api.Workspaces.Lock(w.ctx, workspace.ID, tfe.WorkspaceLockOptions{})
		require.ErrorIs(t, err, tfe.ErrWorkspaceLocked)
		_, err = w.api.Workspaces.Unlock(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrWorkspaceLockedByTeam)
		require.ErrorIs(t, w.api.Workspaces.SafeDeleteByID(w.ctx, workspace.ID), tfe.ErrWorkspaceLockedCannotDelete)

		state := stateWith(1, "a")
		pending := must(writer.StateVersions.Create(w.ctx, workspace.ID, announce(state, 1)))
		_, err = writer.Workspaces.Unlock(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrWorkspaceLockedStateVersionStillPending)
		must(w.api.Workspaces.ForceUnlock(w.ctx, workspace.ID))

		status, answer := w.send("", "PUT "+pending.UploadURL, state)
		require.Equal(t, http.StatusConflict, status)
		require.Contains(t, answer, "kept as "+pending.ID)
		require.NotEmpty(t, must(w.api.StateVersions.Read(w.ctx, pending.ID)).DownloadURL)
		require.Nil(t, must(w.api.Workspaces.ReadByID(w.ctx, workspace.ID)).CurrentStateVersion)
	})
}

func TestSafeDeleteKeepsAWorkspaceWithResources(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		workspace := w.workspace("locked")
		w.pushState(workspace, 1, "a")
		require.ErrorIs(t, w.api.Workspaces.SafeDelete(w.ctx, org, "locked"), tfe.ErrWorkspaceNotSafeToDelete)
		w.pushState(workspace, 2)
		require.NoError(t, w.api.Workspaces.SafeDelete(w.ctx, org, "locked"))
		_, err := w.api.Workspaces.ReadByID(w.ctx, workspace.ID)
		require.ErrorIs(t, err, tfe.ErrResourceNotFound)
	})
}

func TestRunTokenReadsOnlySharedState(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		reader := w.workspace("reader")
		project := must(w.api.Projects.Create(w.ctx, org, tfe.ProjectCreateOptions{Name: "Other"}))
		readable := map[*tfe.Workspace]bool{
			w.workspace("private"): false,
			w.workspace("named"):   true,
			w.workspace("global", func(o *tfe.WorkspaceCreateOptions) { o.GlobalRemoteState = new(true) }):                   true,
			w.workspace("near", func(o *tfe.WorkspaceCreateOptions) { o.ProjectRemoteState = new(true) }):                    true,
			w.workspace("far", func(o *tfe.WorkspaceCreateOptions) { o.ProjectRemoteState, o.Project = new(true), project }): false,
		}
		named := must(w.api.Workspaces.Read(w.ctx, org, "named"))
		require.NoError(t, w.api.Workspaces.AddRemoteStateConsumers(w.ctx, named.ID,
			tfe.WorkspaceAddRemoteStateConsumersOptions{Workspaces: []*tfe.Workspace{reader}}))
		require.Equal(t, "reader", must(w.api.Workspaces.ListRemoteStateConsumers(w.ctx, named.ID, nil)).Items[0].Name)
		w.run(reader)
		plan := w.agent().start()
		engine := w.ClientWith(plan.RunToken)
		for workspace, want := range readable {
			w.pushState(workspace, 1, "a")
			_, err := engine.StateVersions.ReadCurrent(w.ctx, workspace.ID)
			require.Equal(t, want, err == nil, "%s: %v", workspace.Name, err)
			_, err = engine.Variables.List(w.ctx, workspace.ID, nil)
			require.ErrorIs(t, err, tfe.ErrResourceNotFound)
		}
		for _, list := range []string{"organization-memberships", "teams", "agent-pools", "oauth-clients", "ssh-keys", "tasks"} {
			status, _ := w.send(plan.RunToken, "GET /api/v2/organizations/default/"+list, nil)
			require.Equal(t, http.StatusNotFound, status, list)
		}
		status, _ := w.send(plan.RunToken, agentRoute(agentproto.RouteFinish, ""), nil)
		require.Equal(t, http.StatusUnauthorized, status)

		plan.finishPlan()
		_, err := engine.StateVersions.ReadCurrent(w.ctx, named.ID)
		require.ErrorIs(t, err, tfe.ErrUnauthorized)
	})
}

func TestLinksAreSignedAndExpire(t *testing.T) {
	withClock(t, func(t *testing.T, w *world, c *clock) {
		workspace := w.workspace("web")
		w.pushState(workspace, 1, "a")
		state := must(w.api.StateVersions.ReadCurrent(w.ctx, workspace.ID)).DownloadURL
		run := w.run(workspace)
		log := must(w.api.Plans.Read(w.ctx, run.Plan.ID)).LogReadURL
		status := func(route string) int { status, _ := w.send("", route, nil); return status }

		require.Equal(t, http.StatusOK, status("GET "+state))
		require.Equal(t, http.StatusUnauthorized, status("PUT "+state))
		require.Equal(t, http.StatusUnauthorized, status("PUT "+strings.Replace(state, "/state.", "/put-state.", 1)))

		c.advance(time.Hour)
		require.Equal(t, http.StatusUnauthorized, status("GET "+state))
		require.Equal(t, http.StatusOK, status("GET "+log), "a log can be followed for as long as its job lasts")
		require.NoError(t, w.api.Runs.Cancel(w.ctx, run.ID, tfe.RunCancelOptions{}))
		c.advance(time.Hour)
		require.Equal(t, http.StatusUnauthorized, status("GET "+log))
	})
}

func TestDataDirectoryHoldsNoSecretInClear(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	workspace, agent := w.workspace("web", autoApply), w.agent()
	must(w.api.Variables.Create(w.ctx, workspace.ID, tfe.VariableCreateOptions{
		Key: new("K"), Value: new("hunter2-of-a-variable"), Category: new(tfe.CategoryEnv),
	}))
	_, teamToken := w.team("readers")
	w.run(workspace, func(o *tfe.RunCreateOptions) {
		o.Variables = []*tfe.RunVariable{{Key: "k", Value: `"hunter2-of-a-run"`}}
	})
	agent.plan()
	apply := agent.start()
	apply.log(0, "hunter2-of-a-log")
	apply.created("a")
	apply.save(stateWith(1, "a"))

	var stored []byte
	for _, path := range must(filepath.Glob(filepath.Join(w.DataDir, "*"))) {
		stored = append(stored, must(os.ReadFile(path))...)
		if filepath.Base(path) != "ca.pem" {
			require.Zero(t, must(os.Stat(path)).Mode().Perm()&0o077, path)
		}
	}
	require.True(t, bytes.Contains(stored, []byte(workspace.ID)), "the search reads the database")
	for _, secret := range []string{"hunter2", "the plan of", "id-a", w.Token, w.AgentToken, teamToken, apply.Token} {
		require.False(t, bytes.Contains(stored, []byte(secret)), secret)
	}
}
