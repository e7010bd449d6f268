package control

import (
	"context"
	"errors"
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
		a, err := s.assignerOf(configuration, stack, invalid)
		if err != nil {
			return err
		}
		if invalid == nil {
			configuration.Components, configuration.Diagnostics = components, diagnosticsOf(stack.Warnings)
			for _, upstream := range stack.Upstreams() {
				configuration.Upstreams = append(configuration.Upstreams, strings.ToLower(upstream.Stack))
			}
		}
		runs, invalid := a.assign()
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
		if invalid == nil {
			if err := s.markDropped(a.dropped()); err != nil {
				return err
			}
		}
		if err := s.startDeployments(configuration, runs); err != nil {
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

func (s *Session) assignerOf(c *StackConfiguration, stack *config.Stack, invalid error) (a assigner, err error) {
	a = assigner{configuration: c, stack: stack, invalid: invalid}
	if c.RepeatsID != "" {
		if a.repeated, err = store.StackConfigurations.Get(s.tx, c.RepeatsID); err != nil {
			return a, err
		}
	}
	a.known, err = s.givenDeployments(c.StackID)
	return a, err
}

func (s *Session) markDropped(deployments []*model.Deployment) error {
	for _, d := range deployments {
		d.Dropped = true
		if err := store.Deployments.Update(s.tx, d); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) startDeployments(c *StackConfiguration, runs []assignment) error {
	groups := map[string]*model.DeploymentGroup{}
	for _, a := range runs {
		if groups[a.group] == nil {
			groups[a.group] = &model.DeploymentGroup{ID: model.NewID("sdg"), ConfigurationID: c.ID, Name: a.group, CreatedAt: s.now}
			if err := store.DeploymentGroups.Insert(s.tx, groups[a.group]); err != nil {
				return err
			}
		}
		run := &model.DeploymentRun{
			ID: model.NewID("sdr"), StackID: c.StackID, ConfigurationID: c.ID, FilesID: a.filesID, GroupID: groups[a.group].ID,
			Deployment: a.deployment, Sequence: c.Sequence, Speculative: c.Version.Speculative, Status: model.DeploymentPending,
			Hold: a.hold, RunsByAddress: map[string]string{}, CreatedAt: s.now, UpdatedAt: s.now,
		}
		if err := store.DeploymentRuns.Insert(s.tx, run); err != nil {
			return err
		}
		// The older runs wake too, to make way.
		if err := s.tx.WakeDeployment(c.StackID, a.deployment); err != nil {
			return err
		}
		if run.Speculative {
			continue
		}
		if err := s.makeLatest(run); err != nil {
			return err
		}
	}
	return nil
}

// makeLatest makes a run its deployment's latest, without hiding what the one before it has done or is doing.
func (s *Session) makeLatest(run *model.DeploymentRun) error {
	d, err := s.tx.DeploymentNamed(run.StackID, run.Deployment)
	if err != nil {
		return err
	}
	if d == nil {
		d = &model.Deployment{ID: model.NewID("sd"), StackID: run.StackID, Name: run.Deployment, LatestRunID: run.ID}
		return store.Deployments.Insert(s.tx, d)
	}
	before, err := s.DeploymentRun(d.LatestRunID)
	if err != nil {
		return err
	}
	switch status := model.DeploymentStatus(before.Status); {
	case status == model.DeploymentSucceeded:
		d.EarlierRunID = ""
	case status == model.DeploymentDeploying, status == model.DeploymentFailed, before.Applied.Total() > 0:
		d.EarlierRunID = before.RunID
	}
	d.LatestRunID, d.Dropped = run.ID, false
	return store.Deployments.Update(s.tx, d)
}
