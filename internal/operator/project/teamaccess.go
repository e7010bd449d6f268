package project

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// SyncTeamAccess follows Ensure.
func (k *Keeper) SyncTeamAccess(ctx context.Context) error {
	changes, err := k.teamAccessChanges(ctx, k.remote)
	if err != nil {
		return err
	}
	return reconcile.Apply(ctx, changes)
}

func (k *Keeper) teamAccessChanges(ctx context.Context, project *tfe.Project) ([]reconcile.Change, error) {
	want := map[string]v1alpha2.ProjectTeamAccess{}
	for i, access := range k.Spec.TeamAccess {
		if access.Access != string(tfe.TeamProjectAccessCustom) {
			access.Custom = nil
		} else if access.Custom == nil {
			return nil, reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.teamAccess[%d]: access custom needs the field custom", i)
		}
		id, err := k.TFE.TeamID(ctx, k.Org, tfeclient.Ref(access.Team))
		if err != nil {
			return nil, fmt.Errorf("spec.teamAccess[%d]: %w", i, err)
		}
		want[id] = access
	}
	api := k.TFE.TeamProjectAccess
	have, err := k.TFE.ProjectTeamAccess(ctx, project.ID)
	return reconcile.Set[v1alpha2.ProjectTeamAccess, *tfe.TeamProjectAccess]{
		Noun: "access of team", Want: want, Have: have,
		Key: func(a *tfe.TeamProjectAccess) string { return a.Team.ID },
		Equal: func(access v1alpha2.ProjectTeamAccess, a *tfe.TeamProjectAccess) bool {
			return access.Access == string(a.Access) && (access.Custom == nil || *access.Custom == permissionsOf(a))
		},
		Create: func(ctx context.Context, teamID string, access v1alpha2.ProjectTeamAccess) error {
			o := accessOptions(access)
			_, err := api.Add(ctx, tfe.TeamProjectAccessAddOptions{
				Team: &tfe.Team{ID: teamID}, Project: &tfe.Project{ID: project.ID},
				Access: *o.Access, ProjectAccess: o.ProjectAccess, WorkspaceAccess: o.WorkspaceAccess,
			})
			return err
		},
		Update: func(ctx context.Context, access v1alpha2.ProjectTeamAccess, a *tfe.TeamProjectAccess) error {
			_, err := api.Update(ctx, a.ID, accessOptions(access))
			return err
		},
		Delete: func(ctx context.Context, a *tfe.TeamProjectAccess) error { return api.Remove(ctx, a.ID) },
	}.Changes(), err
}

func permissionsOf(a *tfe.TeamProjectAccess) v1alpha2.CustomProjectPermissions {
	project, workspace := a.ProjectAccess, a.WorkspaceAccess
	if project == nil || workspace == nil {
		return v1alpha2.CustomProjectPermissions{}
	}
	return v1alpha2.CustomProjectPermissions{
		ProjectAccess: string(project.ProjectSettingsPermission), TeamManagement: string(project.ProjectTeamsPermission),
		CreateWorkspace: workspace.WorkspaceCreatePermission, DeleteWorkspace: workspace.WorkspaceDeletePermission,
		MoveWorkspace: workspace.WorkspaceMovePermission, LockWorkspace: workspace.WorkspaceLockingPermission,
		Runs: string(workspace.WorkspaceRunsPermission), RunTasks: workspace.WorkspaceRunTasksPermission,
		SentinelMocks: string(workspace.WorkspaceSentinelMocksPermission),
		StateVersions: string(workspace.WorkspaceStateVersionsPermission), Variables: string(workspace.WorkspaceVariablesPermission),
	}
}

func accessOptions(access v1alpha2.ProjectTeamAccess) tfe.TeamProjectAccessUpdateOptions {
	o := tfe.TeamProjectAccessUpdateOptions{Access: new(tfe.TeamProjectAccessType(access.Access))}
	if c := access.Custom; c != nil {
		o.ProjectAccess = &tfe.TeamProjectAccessProjectPermissionsOptions{
			Settings: new(tfe.ProjectSettingsPermissionType(c.ProjectAccess)),
			Teams:    new(tfe.ProjectTeamsPermissionType(c.TeamManagement)),
		}
		o.WorkspaceAccess = &tfe.TeamProjectAccessWorkspacePermissionsOptions{
			Create: &c.CreateWorkspace, Delete: &c.DeleteWorkspace, Move: &c.MoveWorkspace, Locking: &c.LockWorkspace, RunTasks: &c.RunTasks,
			Runs:          new(tfe.WorkspaceRunsPermissionType(c.Runs)),
			SentinelMocks: new(tfe.WorkspaceSentinelMocksPermissionType(c.SentinelMocks)),
			StateVersions: new(tfe.WorkspaceStateVersionsPermissionType(c.StateVersions)),
			Variables:     new(tfe.WorkspaceVariablesPermissionType(c.Variables)),
		}
	}
	return o
}
