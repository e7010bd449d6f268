package model

import (
	"cmp"
	"time"
)

// OwnersTeam names the team that may do everything in its organization.
const OwnersTeam = "owners"

// Team holds permissions for its tokens.
type Team struct {
	ID           string
	Organization string
	TeamSettings
}

// TeamSettings is the writable part of a Team.
type TeamSettings struct {
	Name string `json:"name"`
	// Visibility is "secret" or "organization".
	Visibility string             `json:"visibility"`
	Access     OrganizationAccess `json:"organization-access" store:"json"`
}

// OrganizationAccess is what a team may do throughout its organization.
type OrganizationAccess struct {
	ReadWorkspaces    bool `json:"read-workspaces"`
	ManageWorkspaces  bool `json:"manage-workspaces"`
	ReadProjects      bool `json:"read-projects"`
	ManageProjects    bool `json:"manage-projects"`
	ManageVCSSettings bool `json:"manage-vcs-settings"`
	ManageRunTasks    bool `json:"manage-run-tasks"`
	ManageAgentPools  bool `json:"manage-agent-pools"`
	ManageMembership  bool `json:"manage-membership"`
	ManageTeams       bool `json:"manage-teams"`
}

// Validate checks the settings.
func (s TeamSettings) Validate() error {
	return cmp.Or(validSlug("name", s.Name), oneOf("visibility", s.Visibility, "secret", "organization"))
}

// Permissions returns what the team may do everywhere in its organization.
func (t *Team) Permissions() Permissions {
	a := t.Access
	return ReadOrganization |
		Everything.when(t.Name == OwnersTeam) |
		workspaceReader.when(a.ReadWorkspaces) |
		(workspaceAdmin | ReadVariableSets | WriteVariableSets).when(a.ManageWorkspaces) |
		projectReader.when(a.ReadProjects) |
		(projectAdmin | CreateProject).when(a.ManageProjects) |
		ManageConnections.when(a.ManageVCSSettings) |
		ManageRunTasks.when(a.ManageRunTasks) |
		ManageAgentPools.when(a.ManageAgentPools) |
		ManageMembership.when(a.ManageMembership || a.ManageTeams) |
		ManageTeams.when(a.ManageTeams)
}

// DefaultProjectPermissions returns what the team may also do in the default project.
func (t *Team) DefaultProjectPermissions() Permissions {
	return (ReadProject | CreateWorkspace).when(t.Access.ManageWorkspaces)
}

// AdminUserID is the id of the server's administrator.
const AdminUserID = "user-administrator"

// User is the administrator, or a person whom an organization can notify.
type User struct {
	ID       string
	Username string
	Email    string
}

// Membership puts a user in an organization.
type Membership struct {
	ID           string
	Organization string
	UserID       string
	CreatedAt    time.Time
}
