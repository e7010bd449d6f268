package console

import (
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

type connectionRow struct {
	*model.Connection
	orgs.ConnectionDetails
}

func connections(r *request, s *session.Session) (page paged[connectionRow], err error) {
	list, err := orgs.Connections(s, r.organization(), r.page(pageSize))
	if err != nil {
		return page, err
	}
	rows, err := session.ConvertList(list, func(c *model.Connection) (*connectionRow, error) {
		details, err := orgs.DescribeConnection(s, c)
		return &connectionRow{c, details}, err
	})
	return pageOf(r, r.page(pageSize), rows), err
}

func connect(r *request, s *session.Session) error {
	return only(orgs.CreateConnection(s, r.organization(), func(c *orgs.ConnectionDraft) error {
		c.Name = r.field("name")
		c.Provider = r.field("provider")
		c.Token = r.field("token")
		switch c.BaseURL = strings.TrimSuffix(r.field("address"), "/"); {
		case c.GitLab():
			c.APIRoot = c.BaseURL + "/api/v4"
		case c.Provider == model.Gitea:
			c.APIRoot = c.BaseURL + "/api/v1"
		case c.Provider == "github" && c.BaseURL == "https://github.com":
			c.APIRoot = "https://api.github.com"
		case c.Provider == "github":
			c.Provider, c.APIRoot = "github_enterprise", c.BaseURL+"/api/v3"
		}
		return nil
	}))
}

type newPage struct {
	IsStack     bool
	Connections []*model.Connection
	// Projects are those in which the caller may create.
	Projects []*model.Project
	Pools    []*model.AgentPool
}

func newFromGit(r *request, s *session.Session) (p newPage, err error) {
	p.IsStack = r.query("kind") == "stack"
	if p.IsStack {
		r.frame.Section = "stacks"
	}
	hosts, err := orgs.Connections(s, r.organization(), allOfThem)
	if err != nil {
		return p, err
	}
	projects, err := orgs.Projects(s, r.organization(), session.NameFilter{}, nil, allOfThem)
	if err != nil {
		return p, err
	}
	p.Pools, err = pools.List(s, r.organization(), session.PoolFilter{})
	p.Connections = hosts.Items
	p.Projects = slices.DeleteFunc(projects.Items, func(p *model.Project) bool { return !s.Can(p.Scope()).Has(model.CreateWorkspace) })
	return p, err
}

func createFromGit(r *request, s *session.Session) (string, error) {
	edit := func(w *workspaces.Draft) error {
		w.Name = r.field("name")
		w.ProjectID = r.field("project")
		w.WorkingDirectory = r.field("directory")
		w.QueueAllRuns = true
		w.Repository = &model.Repository{
			TokenID: r.field("connection"), Identifier: strings.TrimSuffix(strings.Trim(r.field("repository"), "/"), ".git"),
			Branch: r.field("branch"),
		}
		w.AgentPoolID = r.field("pool")
		if w.AgentPoolID != "" {
			w.ExecutionMode = model.ExecuteAgent
		}
		return nil
	}
	var w *model.Workspace
	var err error
	if r.field("kind") == "stack" {
		w, err = stacks.Create(s, r.field("project"), edit)
	} else {
		w, err = workspaces.Create(s, r.organization(), nil, edit)
	}
	if err != nil {
		return "", err
	}
	return w.ConsolePath(), nil
}
