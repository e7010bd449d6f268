package orgs

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// SSHKey returns a key.
func SSHKey(s *session.Session, id string) (*model.SSHKey, error) {
	return session.Guarded(s, store.SSHKeys, id, model.BrowseOrganization)
}

// SSHKeys lists an organization's keys.
func SSHKeys(s *session.Session, organization string, page model.Page) (model.List[model.SSHKey], error) {
	if _, err := s.Organization(organization, model.BrowseOrganization); err != nil {
		return model.List[model.SSHKey]{}, err
	}
	return store.SSHKeys.PageIn(s.Tx, organization, session.NameFilter{}, page)
}

// CreateSSHKey stores a key.
func CreateSSHKey(s *session.Session, organization string, edit session.Edit[model.SSHKeySettings]) (*model.SSHKey, error) {
	if _, err := s.Organization(organization, model.ManageConnections); err != nil {
		return nil, err
	}
	key := &model.SSHKey{ID: model.NewID("sshkey"), Organization: organization}
	if err := session.Validated(&key.SSHKeySettings, edit); err != nil {
		return nil, err
	}
	return key, session.Insert(s, store.SSHKeys, key)
}

// UpdateSSHKey changes a key.
func UpdateSSHKey(s *session.Session, id string, edit session.Edit[model.SSHKeySettings]) (*model.SSHKey, error) {
	key, err := session.Guarded(s, store.SSHKeys, id, model.ManageConnections)
	if err != nil {
		return nil, err
	}
	if err := session.Validated(&key.SSHKeySettings, edit); err != nil {
		return nil, err
	}
	return key, session.Update(s, store.SSHKeys, key)
}

// DeleteSSHKey removes a key, from the workspaces that use it too.
func DeleteSSHKey(s *session.Session, id string) error {
	key, err := session.Guarded(s, store.SSHKeys, id, model.ManageConnections)
	if err != nil {
		return err
	}
	return session.Remove(s, store.SSHKeys, key)
}
