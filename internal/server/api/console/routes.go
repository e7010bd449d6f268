package console

import (
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/server/api/login"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

// openRoutes need no session.
var openRoutes = map[string]handler{
	"GET /{$}":           func(r *request) error { return r.redirect("/app") },
	"GET /sign-in":       signInPage,
	"POST /sign-in":      signIn,
	"GET /sso/start":     startSSO,
	"GET " + ssoCallback: finishSSO,
	"GET /app/":          noSuchPage,
	"GET /org/":          noSuchPage,
}

func noSuchPage(*request) error { return model.NotFound("page") }

// The CLIs print addresses of the form /app/ORG/WORKSPACE, and a workspace can have any name. So the
// other pages of an organization are below /org.
const (
	atWorkspace = "/app/{org}/{workspace}"
	atRun       = atWorkspace + "/runs/{run}"
	atOrg       = "/org/{org}"
	atStack     = atOrg + "/stacks/{stack}"
	atProject   = atOrg + "/projects/{project}"
	atTeam      = atOrg + "/teams/{team}"
	atSet       = atOrg + "/variable-sets/{set}"
	atPolicies  = atOrg + "/policy-sets/{policies}"
	atTokens    = "/app/settings/tokens"
)

var routes = map[string]handler{
	"POST /sign-out":              signOut,
	"GET " + login.AuthorizePath:  show("", "consent", consent),
	"POST " + login.AuthorizePath: actAndGo(allowLogin),
	"GET /app":                    organizations,
	"POST /app":                   actAndGo(createOrganization),
	"GET /app/{org}":              show("home", "home", home),
	"GET " + atOrg + "/events":    events,
	"GET " + atOrg + "/search":    show("", "search", search),

	"GET " + atOrg + "/workspaces":             show("workspaces", "workspaces", workspacesPage),
	"GET " + atOrg + "/new":                    show("workspaces", "new", newFromGit),
	"POST " + atOrg + "/new":                   actAndGo(createFromGit),
	"GET " + atWorkspace:                       show("workspaces", "runs", workspaceRuns),
	"GET " + atWorkspace + "/runs":             show("workspaces", "runs", workspaceRuns),
	"GET " + atWorkspace + "/outputs":          show("workspaces", "outputs", workspaceOutputs),
	"GET " + atWorkspace + "/resources":        show("workspaces", "resources", workspaceResources),
	"GET " + atWorkspace + "/states":           show("workspaces", "states", workspaceStates),
	"GET " + atWorkspace + "/states/diff":      show("workspaces", "statediff", stateDiff),
	"GET " + atWorkspace + "/variables":        show("workspaces", "variables", workspaceVariables),
	"POST " + atWorkspace + "/variables/set":   act(setVariable),
	"POST " + atWorkspace + "/variables/unset": act(unsetVariable),
	"POST " + atWorkspace + "/plan":            actAndGo(startRun),
	"POST " + atWorkspace + "/lock":            onWorkspace(lock),
	"POST " + atWorkspace + "/unlock":          onWorkspace(unlock),
	"POST " + atWorkspace + "/force-unlock":    onWorkspace(forceUnlock),
	"POST " + atWorkspace + "/assess":          onWorkspace(assess),

	"GET " + atRun:                    show("workspaces", "run", run),
	"GET " + atRun + "/log/{phase}":   runLog,
	"POST " + atRun + "/approve":      onRun(runs.Approve),
	"POST " + atRun + "/discard":      onRun(runs.Discard),
	"POST " + atRun + "/cancel":       onRun(runs.Cancel),
	"POST " + atRun + "/force-cancel": onRun(runs.ForceCancel),
	"POST " + atRun + "/override":     onRun(override),
	"POST " + atRun + "/comment":      onRun(comment),

	"GET " + atOrg + "/stacks":     show("stacks", "stacks", stacksPage),
	"GET " + atStack:               show("stacks", "stack", stack),
	"POST " + atStack + "/plan":    act(planStack),
	"POST " + atStack + "/destroy": act(planStackDestroy),
	// The form names the round that the person saw, so that a later one is never approved in its place.
	"POST " + atStack + "/approve": actOn("plan", stacks.ApprovePlan),
	"POST " + atStack + "/cancel":  actOn("run", stacks.CancelDeploymentRun),
	"POST " + atStack + "/delete":  actAndGo(deleteStack),

	"GET " + atOrg + "/pools":                      show("pools", "pools", poolsPage),
	"GET " + atOrg + "/pools/{pool}":               show("pools", "pool", pool),
	"POST " + atOrg + "/pools/{pool}/scope":        act(setPoolScope),
	"POST " + atOrg + "/pools/{pool}/reach":        act(changePoolLists),
	"GET " + atOrg + "/registry":                   show("registry", "modules", modules),
	"GET " + atOrg + "/registry/{name}/{provider}": show("registry", "module", module),

	"GET " + atOrg + "/projects":    show("projects", "projects", projects),
	"POST " + atOrg + "/projects":   actAndGo(createProject),
	"GET " + atProject:              show("projects", "project", project),
	"POST " + atProject + "/update": act(updateProject),
	"POST " + atProject + "/delete": deletion(orgs.DeleteProject),
	"POST " + atProject + "/grant":  act(grantAccess),
	"POST " + atProject + "/revoke": actOn("grant", workspaces.DeleteGrant),

	"GET " + atOrg + "/teams":           show("teams", "teams", teams),
	"POST " + atOrg + "/teams":          actAndGo(createTeam),
	"GET " + atTeam:                     show("teams", "team", team),
	"POST " + atTeam + "/update":        act(updateTeam),
	"POST " + atTeam + "/delete":        deletion(orgs.DeleteTeam),
	"POST " + atTeam + "/add-member":    act(addMember),
	"POST " + atTeam + "/remove-member": act(removeMember),
	"POST " + atTeam + "/create-token":  createToken,
	"POST " + atTeam + "/revoke-token":  actOn("token", orgs.DeleteToken),

	"GET " + atTokens:                    show("tokens", "tokens", tokens),
	"POST " + atTokens + "/create-token": createToken,
	"POST " + atTokens + "/revoke-token": actOn("token", orgs.DeleteToken),

	"GET " + atOrg + "/variable-sets":  show("variable-sets", "variablesets", variableSets),
	"POST " + atOrg + "/variable-sets": actAndGo(createVariableSet),
	"GET " + atSet:                     show("variable-sets", "variableset", variableSet),
	"POST " + atSet + "/update":        act(updateVariableSet),
	"POST " + atSet + "/delete":        deletion(workspaces.DeleteVariableSet),
	"POST " + atSet + "/set":           act(setVariable),
	"POST " + atSet + "/unset":         act(unsetVariable),
	"POST " + atSet + "/reach":         act(changeVariableSetReach),

	"GET " + atOrg + "/policy-sets":  show("policy-sets", "policysets", policySets),
	"GET " + atPolicies:              show("policy-sets", "policyset", policySet),
	"POST " + atPolicies + "/update": act(updatePolicySet),
	"POST " + atPolicies + "/delete": deletion(policies.DeleteSet),
	"POST " + atPolicies + "/reach":  act(changePolicySetReach),

	"GET " + atOrg + "/git":          show("git", "connections", connections),
	"POST " + atOrg + "/git/connect": act(connect),
	"GET " + atOrg + "/audit":        show("audit", "audit", auditTrail),
}

// Patterns lists the routes that need a session.
func Patterns() []string { return slices.Sorted(maps.Keys(routes)) }
