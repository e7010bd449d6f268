package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (w *world) swapClaim(token, object, role, previous, holder string) int {
	route := "PUT " + loamapi.Prefix + "/claims/" + object + "/" + role
	status, _ := w.send(token, route, loamapi.ClaimSwap{Previous: previous, Holder: holder})
	return status
}

func TestAClaimHasOneHolder(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		id := w.workspace("web").ID
		require.Equal(t, http.StatusNoContent, w.swapClaim(w.Token, id, "module", "", "first"))
		require.Equal(t, http.StatusConflict, w.swapClaim(w.Token, id, "module", "", "second"))
		require.Equal(t, http.StatusNoContent, w.swapClaim(w.Token, id, "module", "first", "second"))
		require.Equal(t, http.StatusNoContent, w.swapClaim(w.Token, id, "workspace", "", "third"))
		require.Equal(t, http.StatusNoContent, w.swapClaim(w.Token, id, "workspace", "third", ""))
		require.Equal(t, http.StatusUnprocessableEntity, w.swapClaim(w.Token, id, "Module", "", "x"))
		require.Equal(t, http.StatusUnprocessableEntity, w.swapClaim(w.Token, id, "long", "", strings.Repeat("x", 256)))
		var claims loamapi.Claims
		w.expect(w.Token, "GET "+loamapi.Prefix+"/claims/"+id, nil, &claims)
		require.Equal(t, loamapi.Claims{"module": "second"}, claims)

		require.NoError(t, w.api.Workspaces.DeleteByID(w.ctx, id))
		require.Equal(t, http.StatusNotFound, w.swapClaim(w.Token, id, "module", "second", ""))
	})
}

func TestAClaimTakesTheRightToDoItsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ids := w.objectsByPath()
	team, token := w.team("planners")
	for _, kind := range []string{"workspaces", "stacks", "projects", "agent-pools", "varsets", "policy-sets"} {
		require.Equal(t, http.StatusNotFound, w.swapClaim(token, ids[kind], "module", "", "x"), kind)
		require.Equal(t, http.StatusNoContent, w.swapClaim(w.Token, ids[kind], "any", "", "x"), kind)
	}
	status, _ := w.send(token, "GET "+loamapi.Prefix+"/claims/"+ids["workspaces"], nil)
	require.Equal(t, http.StatusNotFound, status)

	workspace := &tfe.Workspace{ID: ids["workspaces"]}
	must(w.api.TeamAccess.Add(w.ctx, tfe.TeamAccessAddOptions{Access: new(tfe.AccessPlan), Team: team, Workspace: workspace}))
	require.Equal(t, http.StatusNoContent, w.swapClaim(token, workspace.ID, "module", "", "x"))
	require.Equal(t, http.StatusNotFound, w.swapClaim(token, workspace.ID, "workspace", "", "x"))
}
