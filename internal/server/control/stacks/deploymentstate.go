package stacks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/issuer"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/plan"
	"github.com/loam-iac/loam/internal/stack/synth"
)

// deploymentState is one deployment run with all that a decision about it needs, from one snapshot. It is also
// the world of the deployment's files.
type deploymentState struct {
	run           *model.DeploymentRun
	progress      *plan.Progress
	head          *model.Workspace
	record        *model.Stack
	configuration *Configuration
	// files is the configuration version that the run's components get.
	files   *model.ConfigurationVersion
	project *model.Project
	facts   plan.Facts
	// invalid is why the Stack cannot be evaluated, if it cannot.
	invalid error

	sets      []model.AppliedSet
	published map[config.Upstream]map[string]work.Value
	mint      func(audience []string) (string, error)
}

// readDeploymentState reads a run's situation, and whatever else also reads, in one snapshot.
func readDeploymentState(
	ctx context.Context, c *session.Service, run *model.DeploymentRun, also func(*session.Session, *deploymentState) error,
) (*deploymentState, error) {
	stack, invalid, err := readStack(ctx, c, run.FilesID)
	if err != nil {
		return nil, err
	}
	t := &deploymentState{invalid: invalid, facts: plan.Facts{Stack: stack, Now: c.Now()}}
	return t, c.View(ctx, session.TheServer, func(s *session.Session) (err error) {
		if t.run, t.head, err = loadDeploymentRun(s, run.ID, 0); err != nil {
			return err
		}
		if t.progress, err = progressOf(t.run); err != nil {
			return err
		}
		if t.record, err = store.Stacks.Get(s.Tx, t.head.ID); err != nil {
			return err
		}
		if t.configuration, err = GetConfiguration(s, run.ConfigurationID); err != nil {
			return err
		}
		if t.files, err = store.Configurations.Get(s.Tx, run.FilesID); err != nil {
			return err
		}
		if t.project, err = orgs.Project(s, t.head.ProjectID); err != nil {
			return err
		}
		if t.sets, err = s.Tx.AppliedSets(t.project.Scope()); err != nil {
			return err
		}
		if t.facts.Stored, err = storedComponents(s, t.run); err != nil {
			return err
		}
		if stack != nil {
			if t.published, err = publishedBy(s, stack.Upstreams(), t.project); err != nil {
				return err
			}
		}
		return also(s, t)
	})
}

func storedComponents(s *session.Session, run *model.DeploymentRun) (map[string]plan.Stored, error) {
	components, err := s.Tx.ComponentsOf(run.StackID, run.Deployment)
	if err != nil {
		return nil, err
	}
	all := map[string]plan.Stored{}
	for _, component := range components {
		w, err := store.Workspaces.Get(s.Tx, component.ID)
		if err != nil {
			return nil, err
		}
		outputs, err := s.Tx.OutputsOf(w.CurrentStateID)
		if err != nil {
			return nil, err
		}
		all[component.Address] = plan.Stored{Resources: w.ResourceCount, Memory: component.Memory, Outputs: model.OutputValues(outputs)}
	}
	return all, nil
}

// publishedBy leaves out the Stacks that are not in the project.
func publishedBy(
	s *session.Session, upstreams []config.Upstream, project *model.Project,
) (map[config.Upstream]map[string]work.Value, error) {
	published := map[config.Upstream]map[string]work.Value{}
	for _, u := range upstreams {
		if !strings.EqualFold(u.Organization, project.Organization) || !strings.EqualFold(u.Project, project.Name) {
			continue
		}
		ids, err := s.Tx.WorkspaceIDs(project.Organization, session.WorkspaceFilter{
			NameFilter: session.NameFilter{Names: []string{u.Stack}}, Rows: store.OnlyStacks, ProjectID: project.ID,
		}, nil)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			stack, err := store.Stacks.Get(s.Tx, id)
			if err != nil {
				return nil, err
			}
			published[u] = stack.Published
		}
	}
	return published, nil
}

// bindInputs evaluates the deployment's inputs, with identity tokens for one operation.
func bindInputs(ctx context.Context, c *session.Service, t *deploymentState, operation model.Phase) (err error) {
	if t.invalid != nil {
		return t.invalid
	}
	t.mint = func(audience []string) (string, error) {
		keys, err := issuer.Keys(ctx, trusted.ServiceOf(c))
		if err != nil {
			return "", err
		}
		return keys[0].MintForStack(c.Config.BaseURL, audience, signing.StackClaims{
			Operation: string(operation), PlanID: planID(t.run, t.progress), Deployment: t.run.Deployment,
			StackID: t.head.ID, StackName: t.head.Name,
			Owner: signing.Owner{
				ProjectID: t.project.ID, ProjectName: t.project.Name, OrganizationID: t.head.Organization, OrganizationName: t.head.Organization,
			},
		}, c.Now())
	}
	if t.facts.Deployment, err = t.facts.Stack.Deployment(t.run.Deployment); err == nil {
		t.facts.Inputs, err = t.facts.Stack.Inputs(t.facts.Deployment, t, nil)
	}
	return err
}

func (t *deploymentState) IdentityToken(audience []string) (cty.Value, error) {
	token, err := t.mint(audience)
	return cty.StringVal(token), err
}

func (t *deploymentState) Upstream(source config.Upstream) (cty.Value, error) {
	published, found := t.published[source]
	switch {
	case !found:
		return cty.NilVal, fmt.Errorf("%s/%s/%s is not a Stack of this one's project, %s",
			source.Organization, source.Project, source.Stack, t.project.Name)
	case len(published) == 0:
		return cty.NilVal, fmt.Errorf("%s has published nothing yet; this Stack is planned again when it does", source.Stack)
	}
	values, err := synth.DecodeAll(published)
	return cty.ObjectVal(values), err
}

func (t *deploymentState) Stored(from config.Store, key string) (cty.Value, error) {
	at := slices.IndexFunc(t.sets, func(set model.AppliedSet) bool { return set.ID == from.ID || strings.EqualFold(set.Name, from.Name) })
	if at < 0 {
		return cty.NilVal, fmt.Errorf("variable set %q does not exist, or is not applied to project %s", from.ID+from.Name, t.project.Name)
	}
	for _, v := range t.sets[at].Variables {
		if v.Key != key || string(v.Category) != from.Category {
			continue
		}
		value := cty.StringVal(v.Value)
		if v.HCL {
			var err error
			if value, err = hclvalue.ParseConstant(v.Value); err != nil {
				return cty.NilVal, fmt.Errorf("%s is marked as HCL, but %w", key, err)
			}
		}
		if v.Sensitive {
			value = value.Mark(config.Sensitive)
		}
		return value, nil
	}
	return cty.NilVal, fmt.Errorf("variable set %q has no %s variable %s", t.sets[at].Name, from.Category, key)
}

// ComponentSpec works out a claimed job's values, so that ephemeral ones are new for each plan and apply,
// and are never stored.
func ComponentSpec(ctx context.Context, c trusted.Service, claimed *model.Run, phase model.Phase) (*work.Spec, error) {
	var step *model.ComponentRun
	var run *model.DeploymentRun
	if err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		if step, err = store.ComponentRuns.Get(tx, claimed.ID); err == nil {
			run, err = store.DeploymentRuns.Get(tx, step.DeploymentRunID)
		}
		return err
	}); err != nil {
		return nil, err
	}
	t, err := readDeploymentState(ctx, c.Service, run, func(*session.Session, *deploymentState) error { return nil })
	if err != nil {
		return nil, err
	}
	kind := plan.Kind(phase)
	if claimed.RefreshOnly {
		kind = plan.Refresh
	}
	var spec work.Spec
	if err := evaluating(func() error {
		err := bindInputs(ctx, c.Service, t, phase)
		if err == nil {
			spec = t.progress.Spec(t.facts, kind, step.Address)
		}
		return err
	}); err != nil {
		spec = work.Spec{Problem: err.Error()}
	}
	return &spec, ctx.Err()
}

// KeepComponentResult takes what a plan found, if it is a component's.
func KeepComponentResult(life runs.Lifecycle, result *work.Result) error {
	if !life.Workspace.IsComponent() {
		return nil
	}
	if result == nil {
		return model.Invalid("component", "the plan of a Stack's component must come with its result")
	}
	step, err := store.ComponentRuns.Get(life.Tx, life.Run.ID)
	if err != nil {
		return err
	}
	step.Result = result
	return store.ComponentRuns.Update(life.Tx, step)
}
