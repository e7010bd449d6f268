package control

import (
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// GrantTarget names a project or a workspace. One of its fields is set.
type GrantTarget struct {
	ProjectID   string
	WorkspaceID string
}

func targetOf(g *model.Grant) GrantTarget { return GrantTarget{g.ProjectID, g.WorkspaceID} }

func (s *Session) mayReadGrants(target GrantTarget) (err error) {
	if target.ProjectID != "" {
		_, err = s.project(target.ProjectID, model.ReadProjectTeams)
	} else {
		_, err = s.workspace(target.WorkspaceID, model.AdministerWorkspace)
	}
	return err
}

// changeGrants checks that the caller may change a target's access, and returns its organization.
func (s *Session) changeGrants(target GrantTarget) (string, error) {
	if target.ProjectID != "" {
		p, err := s.project(target.ProjectID, model.ManageProjectTeams)
		if err != nil {
			return "", err
		}
		s.notifyProject(p)
		return p.Organization, nil
	}
	w, err := s.workspace(target.WorkspaceID, model.AdministerWorkspace)
	if err != nil {
		return "", err
	}
	return w.Organization, s.touch(w)
}

// Grants lists the teams' access to a target.
func (s *Session) Grants(target GrantTarget, page model.Page) (model.List[model.Grant], error) {
	if err := s.mayReadGrants(target); err != nil {
		return model.List[model.Grant]{}, err
	}
	return s.tx.ListGrants(target.ProjectID+target.WorkspaceID, page)
}

// Grant returns one team's access to one target.
func (s *Session) Grant(id string) (*model.Grant, error) {
	g, err := store.Grants.Get(s.tx, id)
	if err != nil {
		return nil, err
	}
	return g, s.mayReadGrants(targetOf(g))
}

// CreateGrant gives a team access to a target.
func (s *Session) CreateGrant(teamID string, target GrantTarget, edit Edit[model.GrantSettings]) (*model.Grant, error) {
	organization, err := s.changeGrants(target)
	if err != nil {
		return nil, err
	}
	team, err := s.Team(teamID)
	if err != nil {
		return nil, err
	}
	if team.Organization != organization {
		return nil, store.Teams.NotFound()
	}
	g := &model.Grant{ID: model.NewID("tws"), TeamID: teamID, ProjectID: target.ProjectID, WorkspaceID: target.WorkspaceID}
	if target.ProjectID != "" {
		g.ID = model.NewID("tprj")
	}
	if err := editGrant(g, edit); err != nil {
		return nil, err
	}
	return g, store.Grants.Insert(s.tx, g)
}

func editGrant(g *model.Grant, edit Edit[model.GrantSettings]) error {
	if err := edit(&g.GrantSettings); err != nil {
		return err
	}
	return g.Normalize()
}

func (s *Session) changeGrant(id string) (*model.Grant, error) {
	g, err := store.Grants.Get(s.tx, id)
	if err == nil {
		_, err = s.changeGrants(targetOf(g))
	}
	return g, err
}

// UpdateGrant changes a team's access.
func (s *Session) UpdateGrant(id string, edit Edit[model.GrantSettings]) (*model.Grant, error) {
	g, err := s.changeGrant(id)
	if err != nil {
		return nil, err
	}
	if err := editGrant(g, edit); err != nil {
		return nil, err
	}
	return g, store.Grants.Update(s.tx, g)
}

// DeleteGrant takes a team's access away.
func (s *Session) DeleteGrant(id string) error {
	if _, err := s.changeGrant(id); err != nil {
		return err
	}
	return store.Grants.Delete(s.tx, id)
}
