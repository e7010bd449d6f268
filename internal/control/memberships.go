package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) membership(id string, need model.Permissions) (*model.Membership, error) {
	return guarded(s, store.Memberships, id, need, func(m *model.Membership) model.Scope { return organizationScope(m.Organization) })
}

// Membership returns a membership.
func (s *Session) Membership(id string) (*model.Membership, error) {
	return s.membership(id, model.ReadOrganization)
}

// Member returns the user of a membership that the caller has read.
func (s *Session) Member(m *model.Membership) (*model.User, error) {
	return store.Users.Get(s.tx, m.UserID)
}

// Memberships lists an organization's members. The filter applies to their email addresses.
func (s *Session) Memberships(organization string, filter NameFilter, page model.Page) (model.List[model.Membership], error) {
	if _, err := s.Organization(organization); err != nil {
		return model.List[model.Membership]{}, err
	}
	return s.tx.ListMemberships(organization, filter, page)
}

// CreateMembership adds the person with an email address to an organization.
func (s *Session) CreateMembership(organization, email string) (*model.Membership, error) {
	if _, err := s.organization(organization, model.ManageMembership); err != nil {
		return nil, err
	}
	if err := model.ValidEmail("email", email); err != nil {
		return nil, err
	}
	user, err := s.tx.UserByEmail(email)
	if err == nil && user == nil {
		user = &model.User{ID: model.NewID("user"), Username: email, Email: email}
		err = store.Users.Insert(s.tx, user)
	}
	if err != nil {
		return nil, err
	}
	m := &model.Membership{ID: model.NewID("ou"), Organization: organization, UserID: user.ID, CreatedAt: s.now}
	return m, store.Memberships.Insert(s.tx, m)
}

// DeleteMembership removes a person from an organization and from its notifications.
func (s *Session) DeleteMembership(id string) error {
	if _, err := s.membership(id, model.ManageMembership); err != nil {
		return err
	}
	return store.Memberships.Delete(s.tx, id)
}
