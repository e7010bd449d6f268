package server_test

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/api/tfeapi"
)

// routeOf fills a pattern in with the objects of objectsByPath.
func routeOf(t *testing.T, pattern string, ids map[string]string) string {
	method, path, _ := strings.Cut(pattern, " ")
	segments := strings.Split(path, "/")
	for i, segment := range slices.Backward(segments) {
		switch {
		case segment == "{id}" && strings.HasPrefix(path, "/registry-modules/") && strings.Contains(path, "{module}"):
			segments[i] = org
		case strings.HasPrefix(segment, "{"):
			segments[i] = cmp.Or(ids[segments[1]+segment], ids[segment], ids[segments[i-1]])
			require.NotEmpty(t, segments[i], "the test has no object for %s", pattern)
		}
	}
	return method + " /api/v2" + strings.Join(segments, "/")
}

type role struct{ name, token string }

// roles returns a token for each role. Those from read to admin are on the workspace, and maintain and project on its project.
func (w *world) roles(ids map[string]string) []role {
	_, member := w.person("nobody@example.com")
	roles := []role{{"member", member}}
	add := func(name string, access *tfe.OrganizationAccessOptions, grant func(*tfe.Team)) {
		team := must(w.api.Teams.Create(w.ctx, org, tfe.TeamCreateOptions{Name: &name, OrganizationAccess: access}))
		grant(team)
		_, token := w.person(name+"@example.com", team)
		roles = append(roles, role{name, token})
	}
	for _, access := range []tfe.AccessType{tfe.AccessRead, tfe.AccessPlan, tfe.AccessWrite, tfe.AccessAdmin} {
		add(string(access), nil, func(team *tfe.Team) {
			must(w.api.TeamAccess.Add(w.ctx, tfe.TeamAccessAddOptions{
				Access: &access, Team: team, Workspace: &tfe.Workspace{ID: ids["workspaces"]},
			}))
		})
	}
	for i, access := range []tfe.TeamProjectAccessType{tfe.TeamProjectAccessMaintain, tfe.TeamProjectAccessAdmin} {
		add([]string{"maintain", "project"}[i], nil, func(team *tfe.Team) {
			must(w.api.TeamProjectAccess.Add(w.ctx, tfe.TeamProjectAccessAddOptions{
				Access: access, Team: team, Project: &tfe.Project{ID: ids["projects"]},
			}))
		})
	}
	yes, nothing := new(true), func(*tfe.Team) {}
	add("teams", &tfe.OrganizationAccessOptions{ManageTeams: yes}, nothing)
	add("settings", &tfe.OrganizationAccessOptions{
		ManageVCSSettings: yes, ManageRunTasks: yes, ManageAgentPools: yes, ManageModules: yes,
	}, nothing)
	_, owner := w.person("owner@example.com", must(w.api.Teams.List(w.ctx, org, &tfe.TeamListOptions{Names: []string{"owners"}})).Items[0])
	must(w.api.Organizations.Create(w.ctx, tfe.OrganizationCreateOptions{Name: new("rival"), Email: new("ops@example.com")}))
	return append(roles,
		role{"owner", owner},
		role{"organization", must(w.api.OrganizationTokens.Create(w.ctx, org)).Token},
		role{
			"audit", must(w.api.OrganizationTokens.CreateWithOptions(w.ctx, org,
				tfe.OrganizationTokenCreateOptions{TokenType: new(tfe.AuditTrailToken)})).Token,
		},
		role{"rival", must(w.api.TeamTokens.Create(w.ctx, must(w.api.Teams.List(w.ctx, "rival", nil)).Items[0].ID)).Token},
		role{"agent", w.AgentToken},
	)
}

// requestFor returns a query and a body that get a route as far as its check of permissions. The
// query also has a parameter that no route knows, so whatever is allowed is then refused and undone.
func requestFor(pattern string, ids map[string]string) (query, body string) {
	query = "?undo=1&module_version=1.0.0&filter[organization][name]=default&filter[workspace][name]=web&filter[run-trigger][type]=inbound" +
		"&filter[workspace][id]=" + ids["workspaces"]
	if pattern == "GET /team-projects" {
		query = "?filter[project][id]=" + ids["projects"]
	}
	related := func(pairs ...string) string {
		var all []string
		for pair := range slices.Chunk(pairs, 2) {
			all = append(all, fmt.Sprintf(`%q:{"data":{"id":%q}}`, pair[0], ids[pair[1]]))
		}
		return `{"data":{"relationships":{` + strings.Join(all, ",") + `}}}`
	}
	return query, map[string]string{
		"POST /runs":                            related("workspace", "workspaces"),
		"POST /stacks":                          related("project", "projects"),
		"POST /team-workspaces":                 related("workspace", "workspaces", "team", "teams"),
		"POST /team-projects":                   related("project", "projects", "team", "teams"),
		"POST /workspaces/{id}/tasks":           related("task", "tasks"),
		"POST /workspaces/{id}/run-triggers":    related("sourceable", "workspaces"),
		"PATCH /workspaces/{id}/state-versions": related("rollback-state-version", "state-versions"),
		"POST /registry-modules": fmt.Sprintf(`{"data":{"attributes":{"vcs-repo":{"oauth-token-id":%q}}}}`,
			ids["oauth-tokens"]),
		"POST /organizations/{id}/workspaces":      `{"data":{"attributes":{"name":"new"}}}`,
		"POST /tags/{id}/relationships/workspaces": fmt.Sprintf(`{"data":[{"id":%q}]}`, ids["workspaces"]),
	}[pattern]
}

// testdata/permissions.txt has each route with the roles that it lets in. To all others it answers 404.
func TestEveryRouteLetsInOnlyItsRoles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ids := w.objectsByPath()
	must(w.api.Teams.Update(w.ctx, ids["teams"], tfe.TeamUpdateOptions{Visibility: new("organization")}))
	roles := append(w.roles(ids), role{"administrator", w.Token})

	var table []string
	for _, pattern := range tfeapi.Patterns() {
		query, body := requestFor(pattern, ids)
		route := routeOf(t, pattern, ids) + query
		status, _ := w.send("", route, body)
		require.Equal(t, http.StatusUnauthorized, status, pattern)
		method, path, _ := strings.Cut(pattern, " ")
		row := path + " " + method + ":"
		for _, role := range roles {
			if status, _ := w.send(role.token, route, body); status != http.StatusNotFound {
				row += " " + role.name
			}
		}
		table = append(table, row)
	}
	slices.Sort(table)
	got := strings.Join(table, "\n") + "\n"
	if os.Getenv("UPDATE_PERMISSIONS") != "" {
		require.NoError(t, os.WriteFile("testdata/permissions.txt", []byte(got), 0o644))
	}
	require.Equal(t, string(must(os.ReadFile("testdata/permissions.txt"))), got,
		"if that is meant, run this test with UPDATE_PERMISSIONS=1 and read the diff")
	require.Equal(t, "rival", must(w.ClientWith(roles[len(roles)-3].token).Organizations.List(w.ctx, nil)).Items[0].Name)
}
