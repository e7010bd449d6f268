package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/hclvalue"
	"github.com/loam-iac/loam/internal/identity"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/plan"
	"github.com/loam-iac/loam/internal/stack/synth"
	"github.com/loam-iac/loam/internal/stack/work"
	"github.com/loam-iac/loam/internal/store"
)

// situation is one deployment run with all that a decision about it needs, from one snapshot. It is also
// the world of the deployment's files.
type situation struct {
	run           *model.DeploymentRun
	progress      *plan.Progress
	head          *model.Workspace
	record        *model.Stack
	configuration *StackConfiguration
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

// situate reads a run's situation, and whatever else also reads, in one snapshot.
func (c *Service) situate(ctx context.Context, run *model.DeploymentRun, also func(*Session, *situation) error) (*situation, error) {
	stack, invalid, err := c.readStack(ctx, run.FilesID)
	if err != nil {
		return nil, err
	}
	t := &situation{invalid: invalid, facts: plan.Facts{Stack: stack, Now: c.now()}}
	return t, c.View(ctx, theServer, func(s *Session) (err error) {
		if t.run, t.head, err = s.deploymentRun(run.ID, 0); err != nil {
			return err
		}
		if t.progress, err = progressOf(t.run); err != nil {
			return err
		}
		if t.record, err = store.Stacks.Get(s.tx, t.head.ID); err != nil {
			return err
		}
		if t.configuration, err = s.StackConfiguration(run.ConfigurationID); err != nil {
			return err
		}
		if t.files, err = store.Configurations.Get(s.tx, run.FilesID); err != nil {
			return err
		}
		if t.project, err = s.Project(t.head.ProjectID); err != nil {
			return err
		}
		if t.sets, err = s.tx.AppliedSets(t.project.Scope()); err != nil {
			return err
		}
		if t.facts.Stored, err = s.storedComponents(t.run); err != nil {
			return err
		}
		if stack != nil {
			if t.published, err = s.publishedBy(stack.Upstreams(), t.project); err != nil {
				return err
			}
		}
		return also(s, t)
	})
}

func (s *Session) storedComponents(run *model.DeploymentRun) (map[string]plan.Stored, error) {
	components, err := s.tx.ComponentsOf(run.StackID, run.Deployment)
	if err != nil {
		return nil, err
	}
	all := map[string]plan.Stored{}
	for _, component := range components {
		w, err := store.Workspaces.Get(s.tx, component.ID)
		if err != nil {
			return nil, err
		}
		outputs, err := s.componentOutputs(w.CurrentStateID)
		if err != nil {
			return nil, err
		}
		all[component.Address] = plan.Stored{Resources: w.ResourceCount, Memory: component.Memory, Outputs: outputs}
	}
	return all, nil
}

// componentOutputs reads the state file only if an output holds the echo of a secret, as nothing else tells where.
func (s *Session) componentOutputs(stateID string) (map[string]work.Value, error) {
	outputs, err := s.tx.OutputsOf(stateID)
	if err != nil || !slices.ContainsFunc(outputs, func(o *model.Output) bool { return o.Undeclared }) {
		return model.OutputValues(outputs), err
	}
	file, err := s.stateFile(stateID)
	if err != nil {
		return nil, err
	}
	return model.OutputValuesIn(file), nil
}

// publishedBy leaves out the Stacks that are not in the project.
func (s *Session) publishedBy(upstreams []config.Upstream, project *model.Project) (map[config.Upstream]map[string]work.Value, error) {
	published := map[config.Upstream]map[string]work.Value{}
	for _, u := range upstreams {
		if !strings.EqualFold(u.Organization, project.Organization) || !strings.EqualFold(u.Project, project.Name) {
			continue
		}
		ids, err := s.tx.WorkspaceIDs(project.Organization, WorkspaceFilter{NameFilter: NameFilter{Names: []string{u.Stack}}, Rows: store.OnlyStacks, ProjectID: project.ID}, nil)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			stack, err := store.Stacks.Get(s.tx, id)
			if err != nil {
				return nil, err
			}
			published[u] = stack.Published
		}
	}
	return published, nil
}

// bindInputs evaluates the deployment's inputs, with identity tokens for one operation.
func (c *Service) bindInputs(ctx context.Context, t *situation, operation model.Phase) (err error) {
	if t.invalid != nil {
		return t.invalid
	}
	t.mint = func(audience []string) (string, error) {
		keys, err := c.signingKeys(ctx)
		if err != nil {
			return "", err
		}
		return keys[0].MintForStack(c.config.BaseURL, audience, identity.StackClaims{
			Operation: string(operation), PlanID: planID(t.run, t.progress), Deployment: t.run.Deployment,
			StackID: t.head.ID, StackName: t.head.Name,
			Owner: identity.Owner{ProjectID: t.project.ID, ProjectName: t.project.Name, OrganizationID: t.head.Organization, OrganizationName: t.head.Organization},
		}, c.now())
	}
	if t.facts.Deployment, err = t.facts.Stack.Deployment(t.run.Deployment); err == nil {
		t.facts.Inputs, err = t.facts.Stack.Inputs(t.facts.Deployment, t, nil)
	}
	return err
}

func (t *situation) IdentityToken(audience []string) (cty.Value, error) {
	token, err := t.mint(audience)
	return cty.StringVal(token), err
}

func (t *situation) Upstream(source config.Upstream) (cty.Value, error) {
	published, found := t.published[source]
	switch {
	case !found:
		return cty.NilVal, fmt.Errorf("%s/%s/%s is not a Stack of this one's project, %s", source.Organization, source.Project, source.Stack, t.project.Name)
	case len(published) == 0:
		return cty.NilVal, fmt.Errorf("%s has published nothing yet; this Stack is planned again when it does", source.Stack)
	}
	values, err := synth.DecodeAll(published)
	return cty.ObjectVal(values), err
}

func (t *situation) Stored(from config.Store, key string) (cty.Value, error) {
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

// componentSpec works out a claimed job's values, so that ephemeral ones are new for each plan and apply,
// and are never stored.
func (c *Service) componentSpec(ctx context.Context, a *Assignment) (*work.Spec, error) {
	var step *model.ComponentRun
	var run *model.DeploymentRun
	if err := c.store.View(ctx, func(tx *store.Tx) (err error) {
		if step, err = store.ComponentRuns.Get(tx, a.Run.ID); err == nil {
			run, err = store.DeploymentRuns.Get(tx, step.DeploymentRunID)
		}
		return err
	}); err != nil {
		return nil, err
	}
	t, err := c.situate(ctx, run, func(*Session, *situation) error { return nil })
	if err != nil {
		return nil, err
	}
	kind := plan.Kind(a.Job.Phase)
	if a.Run.RefreshOnly {
		kind = plan.Refresh
	}
	var spec work.Spec
	if err := evaluating(func() error {
		err := c.bindInputs(ctx, t, a.Job.Phase)
		if err == nil {
			spec = t.progress.Spec(t.facts, kind, step.Address)
		}
		return err
	}); err != nil {
		spec = work.Spec{Problem: err.Error()}
	}
	return &spec, ctx.Err()
}

func (f flow) keepComponentResult(result *work.Result) error {
	step, err := store.ComponentRuns.Get(f.tx, f.run.ID)
	if err != nil {
		return err
	}
	step.Result = result
	return store.ComponentRuns.Update(f.tx, step)
}
