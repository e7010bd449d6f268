package workspace

import (
	"cmp"
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) sshKeyChanges(ctx context.Context) ([]reconcile.Change, error) {
	var want, have string
	if p.remote.SSHKey != nil {
		have = p.remote.SSHKey.ID
	}
	if p.spec.SSHKey != nil {
		var err error
		if want, err = p.TFE.SSHKeyID(ctx, p.Org, tfeclient.Ref(*p.spec.SSHKey)); err != nil {
			return nil, fmt.Errorf("spec.sshKey: %w", err)
		}
	}
	return []reconcile.Change{{Subject: "the use of SSH key " + cmp.Or(want, have), Deletes: want == "" && have != "",
		Apply: func(ctx context.Context) (err error) {
			switch want {
			case have:
			case "":
				_, err = p.TFE.Workspaces.UnassignSSHKey(ctx, p.remote.ID)
			default:
				_, err = p.TFE.Workspaces.AssignSSHKey(ctx, p.remote.ID, tfe.WorkspaceAssignSSHKeyOptions{SSHKeyID: &want})
			}
			if err == nil {
				p.status.SSHKeyID = want
			}
			return err
		}}}, nil
}
