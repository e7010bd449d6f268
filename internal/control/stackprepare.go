package control

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/store"
)

// prepareConfiguration reads a configuration, and starts a run for each of its deployments.
func (c *Service) prepareConfiguration(ctx context.Context, queued *model.StackConfiguration) error {
	stack, invalid, err := c.readStack(ctx, queued.ID)
	if err != nil {
		return err
	}
	var components []string
	if invalid == nil {
		invalid = evaluating(func() error { components = stack.Components(); return nil })
	}
	return c.Update(ctx, theServer, func(s *Session) error {
		configuration, err := s.StackConfiguration(queued.ID)
		if err != nil || configuration.Status != model.StackConfigurationQueued {
			return err
		}
		head, err := s.Stack(queued.StackID)
		if err != nil {
			return err
		}
		resources, err := s.resourcesByDeployment(head.ID)
		if err != nil {
			return err
		}
		var chosen []*config.Deployment
		if invalid == nil {
			chosen, invalid = chooseDeployments(stack, configuration.SelectedDeployments, resources)
			configuration.Components, configuration.Diagnostics = components, diagnosticsOf(stack.Warnings)
			for _, upstream := range stack.Upstreams() {
				configuration.Upstreams = append(configuration.Upstreams, strings.ToLower(upstream.Stack))
			}
		}
		configuration.Status, configuration.UpdatedAt = model.StackConfigurationCompleted, s.now
		if invalid != nil {
			configuration.Status = model.StackConfigurationFailed
			configuration.Diagnostics = []model.StackDiagnostic{{Severity: "error", Summary: "The Stack cannot be run", Detail: invalid.Error()}}
		}
		if failure, is := errors.AsType[*config.Error](invalid); is {
			configuration.Diagnostics = diagnosticsOf(failure.Diagnostics)
		}
		if err := store.StackConfigurations.Update(s.tx, configuration.StackConfiguration); err != nil {
			return err
		}
		if err := s.startDeployments(configuration, chosen); err != nil {
			return err
		}
		return s.changeStack(head, nil)
	})
}

func diagnosticsOf(diagnostics []config.Diagnostic) (all []model.StackDiagnostic) {
	for _, d := range diagnostics {
		severity := "error"
		if d.Warning {
			severity = "warning"
		}
		all = append(all, model.StackDiagnostic{Severity: severity, Summary: d.Summary, Detail: d.Text})
	}
	return all
}

func chooseDeployments(stack *config.Stack, selected []string, resources map[string]int) (chosen []*config.Deployment, err error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(selected))) {
		d, err := stack.Deployment(name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, d)
	}
	if len(chosen) > 0 {
		return chosen, nil
	}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if err := stack.RefuseDropped(name, resources[name]); err != nil {
			return nil, err
		}
	}
	return stack.Deployments, nil
}

func (s *Session) startDeployments(c *StackConfiguration, chosen []*config.Deployment) error {
	known, err := s.tx.DeploymentsOf(c.StackID)
	if err != nil {
		return err
	}
	groups := map[string]string{}
	for _, d := range chosen {
		if groups[d.Group] == "" {
			groups[d.Group] = model.NewID("sdg")
			if err := store.DeploymentGroups.Insert(s.tx, &model.DeploymentGroup{ID: groups[d.Group], ConfigurationID: c.ID, Name: d.Group, CreatedAt: s.now}); err != nil {
				return err
			}
		}
		run := &model.DeploymentRun{
			ID: model.NewID("sdr"), StackID: c.StackID, ConfigurationID: c.ID, GroupID: groups[d.Group], Deployment: d.Name, Sequence: c.Sequence,
			Speculative: c.Version.Speculative, Status: model.DeploymentPending, RunsByAddress: map[string]string{}, CreatedAt: s.now, UpdatedAt: s.now,
		}
		if err := store.DeploymentRuns.Insert(s.tx, run); err != nil {
			return err
		}
		// The older runs wake too, to make way.
		if err := s.tx.WakeDeployment(c.StackID, d.Name); err != nil {
			return err
		}
		if at := slices.IndexFunc(known, func(k *model.Deployment) bool { return k.Name == d.Name }); run.Speculative {
			continue
		} else if at >= 0 {
			known[at].LatestRunID = run.ID
			err = store.Deployments.Update(s.tx, known[at])
		} else {
			err = store.Deployments.Insert(s.tx, &model.Deployment{ID: model.NewID("sd"), StackID: c.StackID, Name: d.Name, LatestRunID: run.ID})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
