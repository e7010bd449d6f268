package tfeclient

import (
	"context"
	"fmt"
	"io"
	"time"

	tfe "github.com/hashicorp/go-tfe"
)

// WorkspaceTeamAccess lists the grants on a workspace.
func (c *Client) WorkspaceTeamAccess(ctx context.Context, id string) ([]*tfe.TeamAccess, error) {
	return All(func(page tfe.ListOptions) (*tfe.TeamAccessList, error) {
		return c.TeamAccess.List(ctx, &tfe.TeamAccessListOptions{ListOptions: page, WorkspaceID: id})
	})
}

// ProjectTeamAccess lists the teams that may use a project.
func (c *Client) ProjectTeamAccess(ctx context.Context, id string) ([]*tfe.TeamProjectAccess, error) {
	return All(func(page tfe.ListOptions) (*tfe.TeamProjectAccessList, error) {
		return c.TeamProjectAccess.List(ctx, tfe.TeamProjectAccessListOptions{ListOptions: page, ProjectID: id})
	})
}

// WorkspaceTasks lists a workspace's run tasks.
func (c *Client) WorkspaceTasks(ctx context.Context, id string) ([]*tfe.WorkspaceRunTask, error) {
	return AllOf(ctx, c.WorkspaceRunTasks.List, id, tfe.WorkspaceRunTaskListOptions{})
}

// InboundTriggers lists the run triggers that start runs in a workspace.
func (c *Client) InboundTriggers(ctx context.Context, id string) ([]*tfe.RunTrigger, error) {
	return AllOf(ctx, c.RunTriggers.List, id, tfe.RunTriggerListOptions{RunTriggerType: tfe.RunTriggerInbound})
}

// WorkspaceNotifications lists a workspace's notifications.
func (c *Client) WorkspaceNotifications(ctx context.Context, id string) ([]*tfe.NotificationConfiguration, error) {
	return AllOf(ctx, c.NotificationConfigurations.List, id, tfe.NotificationConfigurationListOptions{})
}

// StateConsumers lists the workspaces that may read a workspace's state.
func (c *Client) StateConsumers(ctx context.Context, id string) ([]*tfe.Workspace, error) {
	return AllOf(ctx, c.Workspaces.ListRemoteStateConsumers, id, tfe.RemoteStateConsumersListOptions{})
}

// ListWorkspaces lists an organization's workspaces, each with its current run. Statuses, if given, are those that the run may have.
func (c *Client) ListWorkspaces(ctx context.Context, org, statuses string) ([]*tfe.Workspace, error) {
	return AllOf(ctx, c.Workspaces.List, org, tfe.WorkspaceListOptions{
		CurrentRunStatus: statuses, Include: withCurrentRun.Include,
	})
}

// RecentRuns returns a page of a workspace's runs, newest first. It leaves out plans, unless the operation asks for them.
func (c *Client) RecentRuns(ctx context.Context, id, operation string) ([]*tfe.Run, error) {
	list, err := c.Runs.List(ctx, id, &tfe.RunListOptions{ListOptions: tfe.ListOptions{PageSize: pageSize}, Operation: operation})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// UploadConfiguration makes a configuration version that starts no run, and returns its ID once the server has accepted it.
func (c *Client) UploadConfiguration(ctx context.Context, workspaceID string, speculative bool, archive io.Reader) (string, error) {
	version, err := c.ConfigurationVersions.Create(ctx, workspaceID,
		tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(false), Speculative: &speculative})
	if err != nil {
		return "", err
	}
	return c.FillConfiguration(ctx, version, archive)
}

// FillConfiguration uploads the files of a new configuration version, and returns its ID once the server has accepted them.
func (c *Client) FillConfiguration(ctx context.Context, version *tfe.ConfigurationVersion, archive io.Reader) (_ string, err error) {
	if err := c.ConfigurationVersions.UploadTarGzip(ctx, version.UploadURL, archive); err != nil {
		return "", err
	}
	for {
		if version, err = c.ConfigurationVersions.Read(ctx, version.ID); err != nil {
			return "", err
		}
		switch version.Status {
		case tfe.ConfigurationUploaded:
			return version.ID, nil
		case tfe.ConfigurationErrored, tfe.ConfigurationArchived:
			return "", fmt.Errorf("configuration version %s is %s: %s", version.ID, version.Status, version.ErrorMessage)
		}
		if err := sleep(ctx, time.Second); err != nil {
			return "", err
		}
	}
}
