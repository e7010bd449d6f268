package console

import (
	"cmp"
	"net/url"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

type projectRow struct {
	*model.Project
	Workspaces, Stacks int
}

func projects(r *request, s *session.Session) (paged[projectRow], error) {
	return listProjects(r, s, r.page(pageSize))
}

func listProjects(r *request, s *session.Session, page model.Page) (paged[projectRow], error) {
	list, err := orgs.Projects(s, r.organization(), r.nameFilter(), nil, page)
	if err != nil {
		return paged[projectRow]{}, err
	}
	return rowsOf(pageOf(r, page, list), func(p *model.Project) (projectRow, error) {
		filter, none := session.WorkspaceFilter{ProjectID: p.ID}, model.Page{Number: 1}
		itsWorkspaces, err := workspaces.List(s, p.Organization, filter, none)
		if err != nil {
			return projectRow{}, err
		}
		itsStacks, err := stacks.List(s, p.Organization, filter, none)
		return projectRow{p, itsWorkspaces.Total, itsStacks.Total}, err
	})
}

type projectPage struct {
	*model.Project
	Can      model.Permissions
	Contents contents
	Grants   []grantRow
	Teams    []*model.Team
}

type grantRow struct {
	*model.Grant
	Team string
}

func project(r *request, s *session.Session) (p projectPage, err error) {
	if p.Project, err = orgs.Project(s, r.PathValue("project")); err != nil {
		return p, err
	}
	p.Can = s.Can(p.Scope())
	if p.Contents, err = listContents(r, s, session.WorkspaceFilter{ProjectID: p.ID}, withQuery(url.Values{}, "project", p.ID)); err != nil {
		return p, err
	}
	if p.Teams, err = orgs.Teams(s, p.Organization, session.NameFilter{}); err != nil {
		return p, err
	}
	grants, err := optional(workspaces.Grants(s, workspaces.GrantTarget{ProjectID: p.ID}, allOfThem))
	names := map[string]string{}
	for _, team := range p.Teams {
		names[team.ID] = team.Name
	}
	for _, grant := range grants.Items {
		p.Grants = append(p.Grants, grantRow{grant, cmp.Or(names[grant.TeamID], "a secret team")})
	}
	return p, cmp.Or(r.within(p.Organization), err)
}

func (r *request) editProject(p *model.ProjectSettings) error {
	p.Name, p.Description = r.field("name"), r.field("description")
	return nil
}

func createProject(r *request, s *session.Session) (string, error) {
	p, err := orgs.CreateProject(s, r.organization(), r.editProject)
	if err != nil {
		return "", err
	}
	return r.orgPath("/projects/%s", p.ID), nil
}

func updateProject(r *request, s *session.Session) error {
	return only(orgs.UpdateProject(s, r.PathValue("project"), r.editProject))
}

func grantAccess(r *request, s *session.Session) error {
	return only(workspaces.CreateGrant(s, r.field("team"), workspaces.GrantTarget{ProjectID: r.PathValue("project")},
		func(g *model.GrantSettings) error {
			g.Access = r.field("access")
			return nil
		}))
}
