package server_test

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
)

func TestConsoleChangesAPoolsScopeAndSaysWhatARunWaitsFor(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		pool := must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{Name: new("own")}))
		run := w.run(w.workspace("web"))
		v, page := w.visitor(), "/org/default/pools/"+pool.ID
		requireAll(t, v.read("/app/default/web/runs/"+run.ID), "It waits for an agent: none of the server's own agents is connected.")
		requireAll(t, v.read(page), "The workspaces that a manager of pools gives it to,")

		v.send(page+"/reach", "kind", "project", "name", "Default Project")
		v.send(page+"/reach", "kind", "workspace", "name", "web", "excluded", "on")
		requireAll(t, v.read(page), "Only those listed.", "Default Project project", "web workspace left out")

		v.send(page+"/reach", "remove", "not-"+run.Workspace.ID)
		v.send(page+"/scope", "scope", "organization")
		pool = must(w.api.AgentPools.Read(w.ctx, pool.ID))
		require.Equal(t, []any{true, 1, 0}, []any{pool.OrganizationScoped, len(pool.AllowedProjects), len(pool.ExcludedWorkspaces)})
	})
}
