package tfeapi

import (
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/model"
)

func sshKeyRoutes() []route {
	return []route{
		paged("GET /organizations/{id}/ssh-keys", sshKeyResource, pageByID(orgs.SSHKeys)),
		one("POST /organizations/{id}/ssh-keys", sshKeyResource, edited(orgs.CreateSSHKey)),
		one("GET /ssh-keys/{id}", sshKeyResource, byID(orgs.SSHKey)),
		one("PATCH /ssh-keys/{id}", sshKeyResource, edited(orgs.UpdateSSHKey)),
		actionOn("DELETE /ssh-keys/{id}", orgs.DeleteSSHKey),
	}
}

func sshKeyResource(_ *request, key *model.SSHKey) (resource, error) {
	return newResource("ssh-keys", key.ID, model.SSHKeySettings{Name: key.Name}, nil), nil
}
