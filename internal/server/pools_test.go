package server_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (w *world) pool(name string) (*tfe.AgentPool, *tfe.AgentToken) {
	pool := must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{Name: &name}))
	return pool, must(w.api.AgentTokens.Create(w.ctx, pool.ID, tfe.AgentTokenCreateOptions{Description: new("first")}))
}

func inPool(pool *tfe.AgentPool) func(*tfe.WorkspaceCreateOptions) {
	return func(o *tfe.WorkspaceCreateOptions) { o.ExecutionMode, o.AgentPoolID = new("agent"), &pool.ID }
}

func TestPoolServesOnlyItsWorkspaces(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		pool, token := w.pool("east")
		remote, pooled := w.workspace("remote"), w.workspace("pooled", inPool(pool), autoApply)
		moved, run := w.run(remote), w.run(pooled)
		demand := must(w.api.Runs.ListForOrganization(w.ctx, org,
			&tfe.RunListForOrganizationOptions{AgentPoolNames: pool.Name, StatusGroup: "non_final"}))
		require.Len(t, demand.Items, 1)
		agent := w.agentWith(token.Token)
		require.Equal(t, run.ID, agent.plan().RunID)

		apply := agent.start()
		require.Equal(t, "busy", must(w.api.Agents.List(w.ctx, pool.ID, nil)).Items[0].Status)
		used := func() bool { return !must(w.api.AgentTokens.Read(w.ctx, token.ID)).LastUsedAt.IsZero() }
		require.Eventually(t, used, patience, 10*time.Millisecond)
		require.NoError(t, w.api.AgentTokens.Delete(w.ctx, token.ID))
		require.True(t, apply.save(stateWith(1, "a")).Current, "a revoked token does not interrupt an apply")
		apply.finish(agentproto.Succeeded)
		status, _ := w.send(token.Token, agentRoute(agentproto.RouteClaim, agent.id), nil)
		require.Equal(t, http.StatusUnauthorized, status)

		second, secondToken := w.pool("second")
		must(w.api.Workspaces.UpdateByID(w.ctx, remote.ID, tfe.WorkspaceUpdateOptions{ExecutionMode: new("agent"), AgentPoolID: &second.ID}))
		require.Equal(t, moved.ID, w.agentWith(secondToken.Token).claim().RunID, "a queued job follows its workspace")

		require.ErrorContains(t, w.api.AgentPools.Delete(w.ctx, pool.ID), "such as pooled")
		require.Nil(t, must(w.api.Workspaces.UpdateByID(w.ctx, pooled.ID, tfe.WorkspaceUpdateOptions{ExecutionMode: new("remote")})).AgentPool)
		require.NoError(t, w.api.AgentPools.Delete(w.ctx, pool.ID))
	})
}

func TestPoolAllowsWorkspacesAndProjects(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		project := must(w.api.Projects.Create(w.ctx, org, tfe.ProjectCreateOptions{Name: "Allowed"}))
		inProject := func(o *tfe.WorkspaceCreateOptions) { o.Project = project }
		named := w.workspace("named")
		member := w.workspace("member", inProject)
		excluded := w.workspace("excluded", inProject)
		stranger := w.workspace("stranger")
		pool := must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{
			Name: new("closed"), OrganizationScoped: new(false),
			AllowedWorkspaces: []*tfe.Workspace{named}, AllowedProjects: []*tfe.Project{project}, ExcludedWorkspaces: []*tfe.Workspace{excluded},
		}))
		for workspace, allowed := range map[*tfe.Workspace]bool{named: true, member: true, excluded: false, stranger: false} {
			_, err := w.api.Workspaces.UpdateByID(w.ctx, workspace.ID,
				tfe.WorkspaceUpdateOptions{ExecutionMode: new("agent"), AgentPoolID: &pool.ID})
			require.Equal(t, allowed, err == nil, "%s: %v", workspace.Name, err)
		}
		_, err := w.api.AgentPools.UpdateAllowedWorkspaces(w.ctx, pool.ID,
			tfe.AgentPoolAllowedWorkspacesUpdateOptions{AllowedWorkspaces: []*tfe.Workspace{}})
		require.NoError(t, err, "a workspace that uses the pool cannot keep it from being narrowed")
		pool = must(w.api.AgentPools.ReadWithOptions(w.ctx, pool.ID, &tfe.AgentPoolReadOptions{
			Include: []tfe.AgentPoolIncludeOpt{tfe.AgentPoolWorkspaces},
		}))
		require.Equal(t, []string{"member", "named"}, names(&tfe.WorkspaceList{Items: pool.Workspaces}))
	})
}

func TestAgentLimitCountsConnectedAgents(t *testing.T) {
	withClock(t, func(t *testing.T, w *world, c *clock) {
		pool, token := w.pool("pool")
		_, otherToken := w.pool("other")
		w.expect(w.Token, "PUT "+loamapi.Prefix+"/organizations/default/agent-limit", loamapi.AgentLimit{Limit: 1}, nil)
		leaving := w.agentWith(otherToken.Token)
		status, answer := w.send(token.Token, agentRoute(agentproto.RouteRegister, ""), nil)
		require.Equal(t, http.StatusUnprocessableEntity, status)
		require.Contains(t, answer, "limit of 1 agents")
		w.agent()

		w.expect(otherToken.Token, agentRoute(agentproto.RouteDeregister, leaving.id), nil, nil)
		require.Equal(t, "exited", must(w.api.Agents.Read(w.ctx, leaving.id)).Status)
		silent := w.agentWith(token.Token)
		require.Equal(t, 1, must(w.api.AgentPools.Read(w.ctx, pool.ID)).AgentCount)
		c.advance(time.Hour)
		require.Eventually(t, func() bool {
			return must(w.api.Agents.Read(w.ctx, silent.id)).Status == "unknown"
		}, patience, 10*time.Millisecond)
		w.agentWith(token.Token)
	})
}

func (w *world) events(token string) <-chan loamapi.Event {
	request := must(http.NewRequestWithContext(w.ctx, http.MethodGet, w.URL+loamapi.Prefix+"/organizations/default/events", nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := w.HTTP.Do(request) //nolint:bodyclose // The goroutine closes it.
	require.NoError(w.t, err)
	events := make(chan loamapi.Event, 100)
	go func() {
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			var event loamapi.Event
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &event) == nil {
				events <- event
			}
		}
	}()
	require.Equal(w.t, loamapi.KindSync, receive(w.t, events).Kind)
	return events
}

func TestEventsTellOnlyWhatTheCallerMaySee(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		pool, _ := w.pool("pool")
		hidden, visible := w.workspace("hidden"), w.workspace("visible", inPool(pool))
		team, token := w.team("readers")
		must(w.api.TeamAccess.Add(w.ctx, tfe.TeamAccessAddOptions{Access: new(tfe.AccessRead), Team: team, Workspace: visible}))
		events := w.events(token)

		w.run(hidden)
		run := w.run(visible)
		event := receive(t, events)
		// What was committed just before the stream opened may still come.
		for event.Kind != loamapi.KindRun {
			event = receive(t, events)
		}
		require.Equal(t, loamapi.Event{Kind: loamapi.KindRun, ID: run.ID, WorkspaceID: visible.ID, AgentPoolID: pool.ID}, event)
	})
}

func TestNoJobOfALocalWorkspaceFallsToTheBuiltinPool(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pool := must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{Name: new("own")}))
	agent := w.agentWith(must(w.api.AgentTokens.Create(w.ctx, pool.ID, tfe.AgentTokenCreateOptions{Description: new("one")})).Token)
	inPool := func(o *tfe.WorkspaceCreateOptions) { o.ExecutionMode, o.AgentPoolID = new("agent"), &pool.ID }
	busy, idle := w.workspace("busy", inPool, autoApply), w.workspace("idle", inPool)
	applied := w.run(busy)
	agent.plan()
	apply := agent.start()
	waiting := []*tfe.Run{w.run(busy), w.run(idle), w.run(idle)}
	for _, workspace := range []*tfe.Workspace{busy, idle} {
		must(w.api.Workspaces.UpdateByID(w.ctx, workspace.ID, tfe.WorkspaceUpdateOptions{ExecutionMode: new("local")}))
	}
	require.Equal(t, agentproto.Continue, apply.beat(""))
	apply.finish(agentproto.Succeeded)
	w.requireStatus(applied, tfe.RunApplied)
	for _, run := range waiting {
		w.requireStatus(run, tfe.RunCanceled)
	}
	require.False(t, must(w.api.Workspaces.ReadByID(w.ctx, idle.ID)).Locked)
}
