package control

import (
	"errors"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) connection(id string, need model.Permissions) (*model.Connection, error) {
	return guarded(s, store.Connections, id, need, func(c *model.Connection) model.Scope { return organizationScope(c.Organization) })
}

// Connection returns a connection to a Git host.
func (s *Session) Connection(id string) (*model.Connection, error) {
	return s.connection(id, model.ReadOrganization)
}

// ConnectionByToken returns a connection by the id of its OAuth token.
func (s *Session) ConnectionByToken(tokenID string) (*model.Connection, error) {
	c, err := s.tx.ConnectionByToken(tokenID)
	if err != nil {
		return nil, err
	}
	return s.Connection(c.ID)
}

// Connections lists an organization's connections.
func (s *Session) Connections(organization string, page model.Page) (model.List[model.Connection], error) {
	if _, err := s.Organization(organization); err != nil {
		return model.List[model.Connection]{}, err
	}
	return s.tx.ListConnections(organization, page)
}

// CreateConnection stores an access token for a Git host.
func (s *Session) CreateConnection(organization string, edit Edit[model.ConnectionSettings]) (*model.Connection, error) {
	if _, err := s.organization(organization, model.ManageConnections); err != nil {
		return nil, err
	}
	c := &model.Connection{ID: model.NewID("oc"), TokenID: model.NewID("ot"), Organization: organization, CreatedAt: s.now}
	return saveEdit(s, c, &c.ConnectionSettings, edit, store.Connections.Insert)
}

// UpdateConnection renames a connection or replaces its token. Its host stays, or the token could be sent elsewhere.
func (s *Session) UpdateConnection(id string, edit Edit[model.ConnectionSettings]) (*model.Connection, error) {
	c, err := s.connection(id, model.ManageConnections)
	if err != nil {
		return nil, err
	}
	before := c.ConnectionSettings
	if err := validated(&c.ConnectionSettings, edit); err != nil {
		return nil, err
	}
	if c.BaseURL != before.BaseURL || c.APIRoot != before.APIRoot {
		return nil, model.Invalid("http-url", "http-url and api-url cannot change; create another OAuth client")
	}
	return c, store.Connections.Update(s.tx, c)
}

// DeleteConnection removes a connection. Its workspaces keep their state and stop following their repositories.
func (s *Session) DeleteConnection(id string) error {
	c, err := s.connection(id, model.ManageConnections)
	if err != nil {
		return err
	}
	workspaces, err := s.tx.WorkspacesWithRepository()
	if err != nil {
		return err
	}
	for _, w := range workspaces {
		if before := w.Repository; before.TokenID == c.TokenID {
			w.Repository = nil
			if err := errors.Join(s.touch(w), s.followRepository(w, before)); err != nil {
				return err
			}
		}
	}
	return store.Connections.Delete(s.tx, id)
}

// followRepository starts over when a workspace's repository or branch has changed.
func (s *Session) followRepository(w *model.Workspace, before *model.Repository) error {
	if before != nil && w.Repository != nil && *before == *w.Repository {
		return nil
	}
	if err := store.Watches.Delete(s.tx, w.ID); err != nil || w.Repository == nil {
		return err
	}
	c, err := s.tx.ConnectionByToken(w.Repository.TokenID)
	if errors.Is(err, model.ErrNotFound) || (err == nil && c.Organization != w.Organization) {
		return model.Invalid("vcs-repo", "organization %s has no OAuth token %.60q", w.Organization, w.Repository.TokenID)
	}
	if err != nil {
		return err
	}
	if err := store.Watches.Insert(s.tx, &model.Watch{ID: w.ID}); err != nil {
		return err
	}
	return s.tx.Enqueue(pollWork{WorkspaceID: w.ID})
}
