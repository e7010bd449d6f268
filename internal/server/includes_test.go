package server_test

import (
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
)

func TestEveryIncludeAndFilterOfGoTFEIsAnswered(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		ids := w.objectsByPath()
		for path, includes := range map[string]string{
			"/organizations/{id}":                          "default-project",
			"/organizations/{id}/organization-memberships": "user,teams",
			"/organizations/{id}/teams":                    "users,organization-memberships",
			"/organizations/{id}/projects":                 "effective_tag_bindings",
			"/organizations/{id}/workspaces": "organization,current_configuration_version.ingress_attributes,current_run.plan," +
				"current_run.configuration_version.ingress_attributes,effective_tag_bindings,locked_by,readme,outputs," +
				"current-state-version,project",
			"/runs/{id}": "plan,apply,created_by,cost_estimate," +
				"configuration_version.ingress_attributes,workspace,task_stages,tf_policy_evaluations",
			"/runs/{id}/run-events":                "actor,comment",
			"/state-versions/{id}":                 "created_by,run.created_by,run.configuration_version,outputs",
			"/configuration-versions/{id}":         "ingress_attributes,run",
			"/organizations/{id}/varsets":          "workspaces,projects,stacks,vars",
			"/organizations/{id}/agent-pools":      "workspaces,hyok-configurations",
			"/run-triggers/{id}":                   "workspace,sourceable",
			"/organizations/{id}/tasks":            "workspace_tasks.workspace",
			"/organizations/{id}/oauth-clients":    "oauth_tokens,projects",
			"/organizations/{id}/registry-modules": "no-code-modules",
			"/task-stages/{id}":                    "task_results,policy_evaluations",
		} {
			w.expect(w.Token, routeOf(t, "GET "+path, ids)+"?include="+includes, nil, nil)
		}
		task := must(w.api.RunTasks.ReadWithOptions(w.ctx, ids["tasks"],
			&tfe.RunTaskReadOptions{Include: []tfe.RunTaskIncludeOpt{tfe.RunTaskWorkspace}}))
		require.Equal(t, "web", task.WorkspaceRunTasks[0].Workspace.Name)
		state := must(w.api.StateVersions.ReadWithOptions(w.ctx, ids["state-versions"],
			&tfe.StateVersionReadOptions{Include: []tfe.StateVersionIncludeOpt{tfe.SVoutputs}}))
		require.Equal(t, "password", state.Outputs[0].Name)

		web := &tfe.Workspace{ID: ids["workspaces"]}
		must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{
			Name: new("only-web"), OrganizationScoped: new(false), AllowedWorkspaces: []*tfe.Workspace{web},
		}))
		pools := func(options tfe.AgentPoolListOptions) (names []string) {
			for _, pool := range must(w.api.AgentPools.List(w.ctx, org, &options)).Items {
				names = append(names, pool.Name)
			}
			return names
		}
		require.Equal(t, []string{"pool", "only-web"}, pools(tfe.AgentPoolListOptions{AllowedWorkspacesName: "web", Sort: "created-at"}))
		require.Equal(t, []string{"pool"}, pools(tfe.AgentPoolListOptions{AllowedWorkspacesName: "source"}))
		w.run(w.workspace("zebra"))
		require.Equal(t, "zebra", names(must(w.api.Workspaces.List(w.ctx, org, &tfe.WorkspaceListOptions{Sort: "-current-run.created-at"})))[0])
		runs := func(timeframe string) []*tfe.Run {
			return must(w.api.Runs.ListForOrganization(w.ctx, org, &tfe.RunListForOrganizationOptions{Timeframe: timeframe})).Items
		}
		require.NotEmpty(t, runs("year"))
		require.Empty(t, runs("2020"))
		require.NoError(t, w.api.Stacks.ForceDelete(w.ctx, ids["stacks"]))
		require.NoError(t, w.api.Workspaces.DeleteByID(w.ctx, web.ID))
		_, all := w.send(w.Token, "GET /api/v2/organizations/default/runs", nil)
		require.Contains(t, all, `"total-count":1}`, "only zebra's run is left")
		require.Empty(t, must(w.api.Meta.IPRanges.Read(w.ctx, "")).API)
	})
}
