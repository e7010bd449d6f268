package control

import (
	"slices"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) seesTeam(t *model.Team) bool {
	return t.Visibility == "organization" || t.ID == s.actorID() || s.Can(organizationScope(t.Organization)).Has(model.ManageMembership)
}

func (s *Session) team(id string, need model.Permissions) (*model.Team, error) {
	t, err := guarded(s, store.Teams, id, need, func(t *model.Team) model.Scope { return organizationScope(t.Organization) })
	if err == nil && !s.seesTeam(t) {
		return nil, store.Teams.NotFound()
	}
	return t, err
}

// Team returns a team.
func (s *Session) Team(id string) (*model.Team, error) { return s.team(id, model.ReadOrganization) }

// Teams lists the teams that are not secret to the caller.
func (s *Session) Teams(organization string, filter NameFilter) ([]*model.Team, error) {
	if _, err := s.Organization(organization); err != nil {
		return nil, err
	}
	teams, err := s.tx.ListTeams(organization, filter)
	return slices.DeleteFunc(teams, func(t *model.Team) bool { return !s.seesTeam(t) }), err
}

// CreateTeam makes a team.
func (s *Session) CreateTeam(organization string, edit Edit[model.TeamSettings]) (*model.Team, error) {
	if _, err := s.organization(organization, model.ManageTeams); err != nil {
		return nil, err
	}
	t := &model.Team{ID: model.NewID("team"), Organization: organization, TeamSettings: model.TeamSettings{Visibility: "secret"}}
	if err := s.editTeam(t, edit); err != nil {
		return nil, err
	}
	return t, store.Teams.Insert(s.tx, t)
}

// UpdateTeam changes a team.
func (s *Session) UpdateTeam(id string, edit Edit[model.TeamSettings]) (*model.Team, error) {
	t, err := s.changeableTeam(id)
	if err != nil {
		return nil, err
	}
	if err := s.editTeam(t, edit); err != nil {
		return nil, err
	}
	return t, store.Teams.Update(s.tx, t)
}

func (s *Session) changeableTeam(id string) (*model.Team, error) {
	t, err := s.team(id, model.ManageTeams)
	if err == nil && t.Name == model.OwnersTeam {
		return nil, model.Invalid("", "the team of owners cannot be changed or deleted")
	}
	return t, err
}

func (s *Session) editTeam(t *model.Team, edit Edit[model.TeamSettings]) error {
	before := t.Access
	if err := validated(&t.TeamSettings, edit); err != nil {
		return err
	}
	if t.Access != before && !s.Can(organizationScope(t.Organization)).Has(model.OwnOrganization) {
		return model.Invalid("organization-access", "only owners may change organization-access")
	}
	return nil
}

// DeleteTeam removes a team with its tokens and its access.
func (s *Session) DeleteTeam(id string) error {
	if _, err := s.changeableTeam(id); err != nil {
		return err
	}
	return store.Teams.Delete(s.tx, id)
}
