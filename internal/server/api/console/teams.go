package console

import (
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

type teamRow struct {
	*model.Team
	Memberships []*model.Membership
}

// right is one switch of a team's access to its organization.
type right struct {
	Name, Text string
	Held       *bool
}

// On tells whether the team has it.
func (r right) On() bool { return *r.Held }

func rightsIn(a *model.OrganizationAccess) []right {
	return []right{
		{"read-workspaces", "Read all workspaces", &a.ReadWorkspaces}, {"manage-workspaces", "Manage all workspaces", &a.ManageWorkspaces},
		{"read-projects", "Read all projects", &a.ReadProjects}, {"manage-projects", "Manage all projects", &a.ManageProjects},
		{"manage-policies", "Manage policy sets", &a.ManagePolicies}, {"manage-policy-overrides", "Override checks", &a.OverridePolicies},
		{"manage-vcs-settings", "Manage Git connections", &a.ManageVCSSettings}, {"manage-run-tasks", "Manage run tasks", &a.ManageRunTasks},
		{"manage-agent-pools", "Manage agent pools", &a.ManageAgentPools}, {"manage-modules", "Manage the registry", &a.ManageModules},
		{"manage-membership", "Manage members", &a.ManageMembership}, {"manage-teams", "Manage teams", &a.ManageTeams},
	}
}

// Rights lists all that a team can have.
func (t teamRow) Rights() []right { return rightsIn(&t.Access) }

// IsOwners tells whether the team may do everything.
func (t teamRow) IsOwners() bool { return t.Name == model.OwnersTeam }

func describeTeam(s *session.Session, t *model.Team) (teamRow, error) {
	memberships, err := orgs.TeamMembers(s, t)
	return teamRow{t, memberships}, err
}

func teams(r *request, s *session.Session) (paged[teamRow], error) {
	all, err := orgs.Teams(s, r.organization(), r.nameFilter())
	if err != nil {
		return paged[teamRow]{}, err
	}
	return rowsOf(cut(r, pageSize, all), func(t *model.Team) (teamRow, error) { return describeTeam(s, t) })
}

type teamPage struct {
	teamRow
	Members paged[memberRow]
	// Tokens is nil if they are not the caller's to manage.
	Tokens *tokenTable
}

type memberRow struct {
	*model.Membership
	User *model.User
}

func team(r *request, s *session.Session) (p teamPage, err error) {
	t, err := orgs.Team(s, r.PathValue("team"))
	if err != nil {
		return p, err
	}
	if err := r.within(t.Organization); err != nil {
		return p, err
	}
	if p.teamRow, err = describeTeam(s, t); err != nil {
		return p, err
	}
	p.Members, err = rowsOf(cut(r, pageSize, p.Memberships), func(m *model.Membership) (memberRow, error) {
		user, err := orgs.Member(s, m)
		return memberRow{m, user}, err
	})
	if err != nil {
		return p, err
	}
	p.Tokens, err = optional(tokens(r, s))
	return p, err
}

func createTeam(r *request, s *session.Session) (string, error) {
	t, err := orgs.CreateTeam(s, r.organization(), func(t *model.TeamSettings) error {
		t.Name = r.field("name")
		t.Visibility = "organization"
		t.SSOGroup = r.field("group")
		return nil
	})
	if err != nil {
		return "", err
	}
	return r.orgPath("/teams/%s", t.ID), nil
}

func updateTeam(r *request, s *session.Session) error {
	return only(orgs.UpdateTeam(s, r.PathValue("team"), func(t *model.TeamSettings) error {
		t.SSOGroup = r.field("group")
		if t.Name != model.OwnersTeam {
			for _, right := range rightsIn(&t.Access) {
				*right.Held = r.checked(right.Name)
			}
		}
		return nil
	}))
}

// addMember also invites someone who is not yet in the organization.
func addMember(r *request, s *session.Session) error {
	email, teamID := r.field("email"), r.PathValue("team")
	known, err := orgs.Memberships(s, r.organization(), session.NameFilter{Names: []string{email}}, firstFew)
	switch {
	case err != nil:
		return err
	case known.Total == 0:
		return only(orgs.CreateMembership(s, r.organization(), email, []string{teamID}))
	}
	return orgs.ChangeTeamMembers(s, teamID, session.AddLinks, []string{known.Items[0].ID})
}

func removeMember(r *request, s *session.Session) error {
	return orgs.ChangeTeamMembers(s, r.PathValue("team"), session.RemoveLinks, []string{r.field("member")})
}
