package store

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Who may do what.
var (
	Users       = newTable[model.User]("users", "user", "Username or email has already been taken")
	Memberships = newTable[model.Membership]("memberships", "membership", "the user is already a member of the organization")
	Teams       = newTable[model.Team]("teams", "team", nameTaken)
	Grants      = newTable[model.Grant]("grants", "team access", "the team already has access here; change that instead")
	Tokens      = newTable[model.Token]("tokens", "token", "the token's value is already in use")
)

// UserByEmail returns nil if nobody has the address.
func (tx *Tx) UserByEmail(email string) (*model.User, error) {
	return Users.first(tx, where("lower(email) = lower(?)", email))
}

// MembershipOf finds a user's membership in an organization.
func (tx *Tx) MembershipOf(organization, userID string) (*model.Membership, error) {
	return Memberships.one(tx, where("organization = ? AND user_id = ?", organization, userID))
}

// MembershipNamed finds a membership in an organization by its id or by the username.
func (tx *Tx) MembershipNamed(organization, name string) (*model.Membership, error) {
	return Memberships.one(tx, where("organization = ?", organization).
		and("id = ? OR user_id = (SELECT id FROM users WHERE lower(username) = lower(?))", name, name))
}

// OrganizationsOfUser returns the names of the organizations that a user is a member of.
func (tx *Tx) OrganizationsOfUser(userID string) ([]string, error) {
	return column[string](tx, "SELECT organization FROM memberships WHERE user_id = ?", userID)
}

// TeamsOfUser returns a user's teams, in all organizations.
func (tx *Tx) TeamsOfUser(userID string) ([]*model.Team, error) {
	return Teams.all(tx, where("id IN (SELECT owner FROM team_members JOIN memberships ON target = id WHERE user_id = ?)", userID).
		by("lower(name)"))
}

// MembersOfTeam returns the memberships in a team, oldest first.
func (tx *Tx) MembersOfTeam(teamID string) ([]*model.Membership, error) {
	return Memberships.all(tx, where("id IN (SELECT target FROM team_members WHERE owner = ?)", teamID).by("created_at, id"))
}

// ListMemberships returns a page of an organization's members. The filter applies to their email addresses.
func (tx *Tx) ListMemberships(organization string, filter NameFilter, page model.Page) (model.List[model.Membership], error) {
	users := everything().containing("email || ' ' || username", filter.Search).
		andIf(len(filter.Names) > 0, "lower(email) IN (?)", lowered(filter.Names))
	return Memberships.page(tx, where("organization = ?", organization).
		and("user_id IN (SELECT id FROM users"+users.filter()+")", users.args...).by("created_at, id"), page)
}

// ListTeams returns an organization's teams.
func (tx *Tx) ListTeams(organization string, filter NameFilter) ([]*model.Team, error) {
	return Teams.all(tx, named(organization, filter))
}

// GrantsOfTeam returns all the access that a team was given.
func (tx *Tx) GrantsOfTeam(teamID string) ([]*model.Grant, error) {
	return Grants.all(tx, where("team_id = ?", teamID))
}

// ListGrants returns a page of the access given to the project or workspace with this id.
func (tx *Tx) ListGrants(targetID string, page model.Page) (model.List[model.Grant], error) {
	return Grants.page(tx, where("project_id = ? OR workspace_id = ?", targetID, targetID).by("id"), page)
}

// TokenByHash returns nil for an unknown token.
func (tx *Tx) TokenByHash(hash string) (*model.Token, error) {
	return Tokens.first(tx, where("hash = ?", hash))
}

// TokensOf returns the tokens of the user, team, organization or pool with this id, oldest first.
func (tx *Tx) TokensOf(ownerID string) ([]*model.Token, error) {
	return Tokens.all(tx, where("user_id = ? OR team_id = ? OR organization = ? OR pool_id = ?", ownerID, ownerID, ownerID, ownerID).
		by("created_at, id"))
}

// TokensOfJob returns the tokens of a job's claims.
func (tx *Tx) TokensOfJob(jobID string) ([]*model.Token, error) {
	return Tokens.all(tx, where("job_id = ?", jobID))
}

// TeamTokensOf returns the tokens of an organization's teams whose name holds search, oldest first.
func (tx *Tx) TeamTokensOf(organization, search string) ([]*model.Token, error) {
	teams := named(organization, NameFilter{Search: search})
	return Tokens.all(tx, where("team_id IN (SELECT id FROM teams"+teams.filter()+")", teams.args...).by("created_at, id"))
}

// TouchToken notes that a token was used.
func (s *Store) TouchToken(ctx context.Context, id string, now time.Time) error {
	_, err := s.unlocked(ctx, "UPDATE tokens SET last_used_at = ? WHERE id = ?", now, id)
	return err
}

// DeleteSpentTokens removes the expired tokens that the server made for its own use.
func (tx *Tx) DeleteSpentTokens(now time.Time) error {
	return Tokens.remove(tx, where("kind IN (?)", []model.TokenKind{model.TokenJob, model.TokenRun, model.TokenTask, model.TokenLogin}).
		and("expires_at > ? AND expires_at < ?", time.Time{}, now))
}

// NotifiedUsers returns the users whom a notification sends email to.
func (tx *Tx) NotifiedUsers(notificationID string) ([]*model.User, error) {
	return Users.all(tx, where("id IN (SELECT user_id FROM memberships JOIN notification_members ON target = id WHERE owner = ?)",
		notificationID).by("email"))
}

// TeamsWithSSOGroup returns the teams, of all organizations, whose members an identity provider decides.
func (tx *Tx) TeamsWithSSOGroup() ([]*model.Team, error) {
	return Teams.all(tx, where("sso_group <> ''").by("organization, id"))
}
