package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/model"
)

func sshKeyRoutes() []route {
	return []route{
		paged("GET /organizations/{id}/ssh-keys", sshKeyResource, func(r *request) (model.List[model.SSHKey], error) {
			return orgs.SSHKeys(r.Session, r.id(), r.page)
		}),
		one("POST /organizations/{id}/ssh-keys", sshKeyResource, edited(orgs.CreateSSHKey)),
		one("GET /ssh-keys/{id}", sshKeyResource, byID(orgs.SSHKey)),
		one("PATCH /ssh-keys/{id}", sshKeyResource, edited(orgs.UpdateSSHKey)),
		removal("/ssh-keys/{id}", orgs.DeleteSSHKey),
	}
}

func sshKeyResource(_ *request, key *model.SSHKey) (resource, error) {
	return newResource("ssh-keys", key.ID, model.SSHKeySettings{Name: key.Name}, nil), nil
}
