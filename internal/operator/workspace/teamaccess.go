package workspace

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// leastPermissions is what access custom means without a list of permissions.
var leastPermissions = v1alpha2.CustomPermissions{Runs: "read", Sentinel: "none", StateVersions: "none", Variables: "none"}

func (p *pass) teamAccessChanges(ctx context.Context) ([]reconcile.Change, error) {
	want := map[string]v1alpha2.TeamAccess{}
	for i, access := range p.spec.TeamAccess {
		id, err := p.TFE.TeamID(ctx, p.Org, tfeclient.Ref(access.Team))
		if err != nil {
			return nil, fmt.Errorf("spec.teamAccess[%d]: %w", i, err)
		}
		want[id] = access
	}
	have, err := list(ctx, p, len(want), p.TFE.WorkspaceTeamAccess)
	return reconcile.Set[v1alpha2.TeamAccess, *tfe.TeamAccess]{
		Noun: "access of team", Want: want, Have: have,
		Key:   func(a *tfe.TeamAccess) string { return a.Team.ID },
		Equal: sameAccess,
		Create: func(ctx context.Context, teamID string, access v1alpha2.TeamAccess) error {
			o := accessOptions(access)
			_, err := p.TFE.TeamAccess.Add(ctx, tfe.TeamAccessAddOptions{
				Team: &tfe.Team{ID: teamID}, Workspace: &tfe.Workspace{ID: p.remote.ID},
				Access: o.Access, Runs: o.Runs, Variables: o.Variables, StateVersions: o.StateVersions,
				SentinelMocks: o.SentinelMocks, WorkspaceLocking: o.WorkspaceLocking, RunTasks: o.RunTasks,
			})
			return err
		},
		Update: func(ctx context.Context, access v1alpha2.TeamAccess, a *tfe.TeamAccess) error {
			_, err := p.TFE.TeamAccess.Update(ctx, a.ID, accessOptions(access))
			return err
		},
		Delete: func(ctx context.Context, a *tfe.TeamAccess) error { return p.TFE.TeamAccess.Remove(ctx, a.ID) },
	}.Changes(), err
}

func sameAccess(want v1alpha2.TeamAccess, have *tfe.TeamAccess) bool {
	if want.Access != string(have.Access) || have.Access != tfe.AccessCustom {
		return want.Access == string(have.Access)
	}
	return ptr.Deref(want.Custom, leastPermissions) == PermissionsOf(have)
}

// PermissionsOf returns a grant's custom permissions as a spec has them.
func PermissionsOf(have *tfe.TeamAccess) v1alpha2.CustomPermissions {
	return v1alpha2.CustomPermissions{
		Runs: string(have.Runs), RunTasks: have.RunTasks, Sentinel: string(have.SentinelMocks),
		StateVersions: string(have.StateVersions), Variables: string(have.Variables), WorkspaceLocking: have.WorkspaceLocking,
	}
}

func accessOptions(access v1alpha2.TeamAccess) tfe.TeamAccessUpdateOptions {
	o := tfe.TeamAccessUpdateOptions{Access: new(tfe.AccessType(access.Access))}
	if *o.Access == tfe.AccessCustom {
		c := ptr.Deref(access.Custom, leastPermissions)
		o.Runs, o.Variables = new(tfe.RunsPermissionType(c.Runs)), new(tfe.VariablesPermissionType(c.Variables))
		o.StateVersions = new(tfe.StateVersionsPermissionType(c.StateVersions))
		o.SentinelMocks = new(tfe.SentinelMocksPermissionType(c.Sentinel))
		o.WorkspaceLocking, o.RunTasks = &c.WorkspaceLocking, &c.RunTasks
	}
	return o
}
