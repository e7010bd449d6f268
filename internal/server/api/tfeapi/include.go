package tfeapi

import (
	"errors"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

// load reads the target of a relationship, as the caller would through its own route.
func (r *request) load(target identifier) (resource, error) {
	switch id := target.ID; target.Type {
	case "organizations":
		return loadWith(r, organizationResource, orgs.Get, id)
	case "projects":
		return loadWith(r, projectResource, orgs.Project, id)
	case "workspaces":
		return loadWith(r, workspaceResource, workspaces.Get, id)
	case "vars":
		return loadWith(r, variableResource, workspaces.WorkspaceVariable, id)
	case "configuration-versions":
		return loadWith(r, configurationResource, runs.Configuration, id)
	case "runs":
		return loadWith(r, runResource, runs.Get, id)
	case "plans":
		return loadWith(r, jobResource, readPlan, id)
	case "applies":
		return loadWith(r, jobResource, readApply, id)
	case "task-stages":
		return loadWith(r, stageResource, runs.TaskStage, id)
	case "cost-estimates":
		return loadWith(r, costEstimateResource, readCostEstimate, id)
	case "policy-set-versions":
		return loadWith(r, policyVersionResource, policies.GetVersion, id)
	case "state-versions":
		return loadWith(r, stateResource, runs.StateVersion, id)
	case "agent-pools":
		return loadWith(r, poolResource, pools.Get, id)
	case "teams":
		return loadWith(r, teamResource, orgs.Team, id)
	case "registry-modules":
		return loadWith(r, moduleResource, registry.ModuleByID, id)
	case "users":
		return loadWith(r, userResource, (*session.Session).Actor, id)
	case "organization-memberships":
		return loadWith(r, membershipResource, orgs.Membership, id)
	case "ssh-keys":
		return loadWith(r, sshKeyResource, orgs.SSHKey, id)
	case "tasks":
		return loadWith(r, runTaskResource, policies.RunTask, id)
	case "stacks":
		return loadWith(r, stackResource, stacks.Get, id)
	case "stack-configurations":
		return loadWith(r, stackConfigurationResource, stacks.GetConfiguration, id)
	case "stack-deployment-groups":
		return loadWith(r, groupResource, stacks.DeploymentGroup, id)
	case "stack-deployment-runs":
		return loadWith(r, deploymentRunResource, stacks.GetDeploymentRun, id)
	default:
		return resource{}, model.NotFound(target.Type)
	}
}

func loadWith[T any](r *request, encode encoder[T], read func(*session.Session, string) (*T, error), id string) (resource, error) {
	entity, err := read(r.Session, id)
	if err != nil {
		return resource{}, err
	}
	return encode(r, entity)
}

// includes tells whether a path of the include parameter has this step.
func (r *request) includes(step string) bool {
	steps := strings.FieldsFunc(strings.ReplaceAll(r.query("include"), "_", "-"), func(c rune) bool {
		return c == ',' || c == '.' || c == ' '
	})
	return slices.Contains(steps, step)
}

// The most paths in an include parameter, and the most steps in each.
const (
	maxIncludes     = 20
	maxIncludeDepth = 3
)

// document adds what the include parameter asks for, as far as the caller may read it.
func (r *request) document(data any, primary []resource) (*document, error) {
	answer := &document{Data: data}
	known := map[identifier]resource{}
	for _, p := range primary {
		known[p.identifier] = p
	}
	paths := r.queryList("include")
	for _, path := range paths {
		steps, from := strings.Split(strings.ReplaceAll(path, "_", "-"), "."), primary
		if len(paths) > maxIncludes || len(steps) > maxIncludeDepth {
			return nil, model.Malformed("the include parameter takes at most %d paths of %d steps", maxIncludes, maxIncludeDepth)
		}
		for _, step := range steps {
			var err error
			if from, err = r.follow(from, step, known, answer); err != nil {
				return nil, err
			}
		}
	}
	return answer, nil
}

func (r *request) follow(from []resource, name string, known map[identifier]resource, answer *document) ([]resource, error) {
	var reached []resource
	seen := map[identifier]bool{}
	reach := func(target resource) {
		if _, ok := known[target.identifier]; !ok {
			known[target.identifier], answer.Included = target, append(answer.Included, target)
		}
		if !seen[target.identifier] {
			seen[target.identifier], reached = true, append(reached, target)
		}
	}
	for _, source := range from {
		related, ok := source.Relationships[name]
		if !ok {
			return nil, model.Malformed("Invalid include parameter: %s have no %.60q", source.Type, name)
		}
		for _, target := range related.inline {
			reach(target)
		}
		for _, id := range related.targets {
			target, ok := known[id]
			var err error
			if !ok {
				target, err = r.load(id)
			}
			if err == nil {
				reach(target)
			} else if !errors.Is(err, model.ErrNotFound) {
				return nil, err
			}
		}
	}
	return reached, nil
}
