package workspaces

import (
	"fmt"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// GrantTarget names a project or a workspace. One of its fields is set.
type GrantTarget struct {
	ProjectID   string
	WorkspaceID string
}

func targetOf(g *model.Grant) GrantTarget { return GrantTarget{g.ProjectID, g.WorkspaceID} }

func mayReadGrants(s *session.Session, target GrantTarget) (err error) {
	if target.ProjectID != "" {
		_, err = s.Project(target.ProjectID, model.ReadProjectTeams)
	} else {
		_, err = s.Workspace(target.WorkspaceID, model.AdministerWorkspace)
	}
	return err
}

// changeGrants checks that the caller may change a target's access, and returns its organization.
func changeGrants(s *session.Session, target GrantTarget) (string, error) {
	if target.ProjectID != "" {
		p, err := s.Project(target.ProjectID, model.ManageProjectTeams)
		if err != nil {
			return "", err
		}
		s.NotifyProject(p)
		return p.Organization, nil
	}
	w, err := s.Workspace(target.WorkspaceID, model.AdministerWorkspace)
	if err != nil {
		return "", err
	}
	return w.Organization, s.Touch(w)
}

// Grants lists the teams' access to a target.
func Grants(s *session.Session, target GrantTarget, page model.Page) (model.List[model.Grant], error) {
	if err := mayReadGrants(s, target); err != nil {
		return model.List[model.Grant]{}, err
	}
	return s.Tx.ListGrants(target.ProjectID+target.WorkspaceID, page)
}

// Grant returns one team's access to one target.
func Grant(s *session.Session, id string) (*model.Grant, error) {
	g, err := store.Grants.Get(s.Tx, id)
	if err != nil {
		return nil, err
	}
	return g, mayReadGrants(s, targetOf(g))
}

// CreateGrant gives a team access to a target.
func CreateGrant(s *session.Session, teamID string, target GrantTarget, edit session.Edit[model.GrantSettings]) (*model.Grant, error) {
	organization, err := changeGrants(s, target)
	if err != nil {
		return nil, err
	}
	team, err := orgs.Team(s, teamID)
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
	return g, session.Insert(s, store.Grants, g, describeGrant(s, g, "gets"))
}

func editGrant(g *model.Grant, edit session.Edit[model.GrantSettings]) error {
	if err := edit(&g.GrantSettings); err != nil {
		return err
	}
	return g.Normalize()
}

func changeGrant(s *session.Session, id string) (*model.Grant, error) {
	g, err := store.Grants.Get(s.Tx, id)
	if err == nil {
		_, err = changeGrants(s, targetOf(g))
	}
	return g, err
}

// UpdateGrant changes a team's access.
func UpdateGrant(s *session.Session, id string, edit session.Edit[model.GrantSettings]) (*model.Grant, error) {
	g, err := changeGrant(s, id)
	if err != nil {
		return nil, err
	}
	if err := editGrant(g, edit); err != nil {
		return nil, err
	}
	return g, session.Update(s, store.Grants, g, describeGrant(s, g, "gets"))
}

// DeleteGrant takes a team's access away.
func DeleteGrant(s *session.Session, id string) error {
	g, err := changeGrant(s, id)
	if err != nil {
		return err
	}
	return session.Remove(s, store.Grants, g, describeGrant(s, g, "loses"))
}

// describeGrant words a grant for the audit trail, as in "team ops gets write on workspace web".
func describeGrant(s *session.Session, g *model.Grant, verb string) string {
	team := g.TeamID
	if t, err := store.Teams.Get(s.Tx, g.TeamID); err == nil {
		team = t.Name
	}
	return fmt.Sprintf("team %s %s %s on %s", team, verb, g.DescribeAccess(), s.NamesOf([]string{g.ProjectID + g.WorkspaceID}))
}
