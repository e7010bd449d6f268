package tfeapi

import (
	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func sshKeyRoutes() []route {
	return []route{
		paged("GET /organizations/{id}/ssh-keys", sshKeyResource, func(r *request) (model.List[model.SSHKey], error) {
			return r.SSHKeys(r.id(), r.page)
		}),
		one("POST /organizations/{id}/ssh-keys", sshKeyResource, edited((*control.Session).CreateSSHKey)),
		one("GET /ssh-keys/{id}", sshKeyResource, byID((*control.Session).SSHKey)),
		one("PATCH /ssh-keys/{id}", sshKeyResource, edited((*control.Session).UpdateSSHKey)),
		removal("/ssh-keys/{id}", (*control.Session).DeleteSSHKey),
	}
}

func sshKeyResource(_ *request, key *model.SSHKey) (resource, error) {
	return newResource("ssh-keys", key.ID, model.SSHKeySettings{Name: key.Name}, nil), nil
}
