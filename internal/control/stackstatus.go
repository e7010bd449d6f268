package control

import (
	"github.com/loam-iac/loam/internal/loamapi"
	"github.com/loam-iac/loam/internal/model"
)

// StackStatus returns how a Stack stands.
func (s *Session) StackStatus(id string) (status loamapi.StackStatus, err error) {
	stack, err := s.Stack(id)
	if err != nil {
		return status, err
	}
	details, err := s.DescribeWorkspace(stack)
	if err != nil {
		return status, err
	}
	latest, err := s.LatestStackConfiguration(stack)
	if status.RepositoryProblem, status.Deployments = details.RepositoryProblem, []loamapi.Deployment{}; err != nil || latest == "" {
		return status, err
	}
	c, err := s.StackConfiguration(latest)
	if err != nil {
		return status, err
	}
	status.Configuration = &loamapi.StackConfiguration{
		ID: c.ID, Sequence: c.Sequence, Status: string(c.Status), DestroyAll: c.DestroyAll, Error: c.Problems(),
	}
	if c.Version.Commit != nil {
		status.Configuration.Commit = c.Version.Commit.SHA
	}
	resources, err := s.resourcesByDeployment(id)
	if err != nil {
		return status, err
	}
	deployments, err := s.tx.DeploymentsOf(id)
	if err != nil {
		return status, err
	}
	for _, d := range deployments {
		shown, err := s.deploymentStatus(d)
		if err != nil {
			return status, err
		}
		shown.Resources = resources[d.Name]
		if !d.Dropped || shown.Resources > 0 || !model.DeploymentStatus(shown.Status).Final() {
			status.Deployments = append(status.Deployments, shown)
		}
	}
	return status, nil
}

// deploymentStatus is a deployment's latest run, with the one before it while that matters.
func (s *Session) deploymentStatus(d *model.Deployment) (loamapi.Deployment, error) {
	latest, err := s.runWithHolds(d.LatestRunID)
	if err != nil {
		return loamapi.Deployment{}, err
	}
	if d.EarlierRunID == "" {
		return latest.Deployment, nil
	}
	earlier, err := s.runWithHolds(d.EarlierRunID)
	if err != nil {
		return loamapi.Deployment{}, err
	}
	// A run that failed behind a newer one was never the latest to show that, so even a success does not hide it.
	failedUnseen := earlier.Status == string(model.DeploymentFailed) && earlier.UpdatedAt.After(latest.CreatedAt)
	settled := earlier.Status == string(model.DeploymentSucceeded) || latest.Status == string(model.DeploymentSucceeded)
	if failedUnseen || !settled {
		latest.Earlier = &earlier.Deployment
	}
	return latest.Deployment, nil
}

func (s *Session) runWithHolds(id string) (*DeploymentRun, error) {
	run, err := s.DeploymentRun(id)
	if err != nil {
		return nil, err
	}
	run.Held, err = s.heldComponents(id)
	return run, err
}
