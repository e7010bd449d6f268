package control

import (
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// DeploymentGroups lists a configuration's groups.
func (s *Session) DeploymentGroups(configurationID string) ([]*model.DeploymentGroup, error) {
	if _, err := s.StackConfiguration(configurationID); err != nil {
		return nil, err
	}
	return s.tx.GroupsOf(configurationID)
}

func (s *Session) deploymentGroup(id string, need model.Permissions) (*model.DeploymentGroup, *StackConfiguration, error) {
	group, err := store.DeploymentGroups.Get(s.tx, id)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.stackConfiguration(group.ConfigurationID, need)
	return group, c, err
}

// DeploymentGroup returns a group.
func (s *Session) DeploymentGroup(id string) (*model.DeploymentGroup, error) {
	group, _, err := s.deploymentGroup(id, model.ReadRuns)
	return group, err
}

// DeploymentRuns lists a group's runs.
func (s *Session) DeploymentRuns(groupID string) ([]*DeploymentRun, error) {
	if _, err := s.DeploymentGroup(groupID); err != nil {
		return nil, err
	}
	runs, err := s.tx.RunsOfGroup(groupID)
	shown := make([]*DeploymentRun, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		shown[i], err = s.shownRun(runs[i])
	}
	return shown, err
}

// ApproveGroup approves the rounds that wait in a group now.
func (s *Session) ApproveGroup(id string) error {
	if _, _, err := s.deploymentGroup(id, model.ApplyRuns); err != nil {
		return err
	}
	runs, err := s.tx.RunsOfGroup(id)
	if runs = slices.DeleteFunc(runs, func(run *model.DeploymentRun) bool { return !waits(run) }); err == nil && len(runs) == 0 {
		return model.Conflict("no run of deployment group %s waits for approval", id)
	}
	for i := 0; i < len(runs) && err == nil; i++ {
		err = s.ApprovePlan(runs[i].ID)
	}
	return err
}

// RerunGroup runs some of a group's deployments again, each with the files that it had in the group. No other deployment gets those.
func (s *Session) RerunGroup(id string, deployments []string) error {
	_, c, err := s.deploymentGroup(id, model.ApplyRuns)
	if err != nil {
		return err
	}
	runs, err := s.tx.RunsOfGroup(id)
	if err != nil {
		return err
	}
	isStranger := func(name string) bool {
		return !slices.ContainsFunc(runs, func(run *model.DeploymentRun) bool { return run.Deployment == name })
	}
	if len(deployments) == 0 || slices.ContainsFunc(deployments, isStranger) {
		return model.Invalid("deployments", "deployments must name one or more of the group's")
	}
	stack, err := s.Stack(c.StackID)
	if err != nil {
		return err
	}
	byFiles := map[string][]string{}
	for _, run := range runs {
		if slices.Contains(deployments, run.Deployment) {
			byFiles[run.FilesID] = append(byFiles[run.FilesID], run.Deployment)
		}
	}
	for _, filesID := range slices.Sorted(maps.Keys(byFiles)) {
		settings := model.StackConfigurationSettings{DestroyAll: c.DestroyAll, SelectedDeployments: byFiles[filesID]}
		again := reusedFiles{StackConfigurationDraft: StackConfigurationDraft{settings, c.Version.Speculative}, filesID: filesID}
		if _, err := s.reuseFiles(stack, again); err != nil {
			return err
		}
	}
	return nil
}
