package store

import "github.com/loam-iac/loam/internal/server/model"

// An organization, and what it holds directly.
var (
	Organizations  = newTable[model.Organization]("organizations", "organization", nameTaken)
	Projects       = newTable[model.Project]("projects", "project", nameTaken)
	SSHKeys        = newTable[model.SSHKey]("ssh_keys", "SSH key", nameTaken)
	Connections    = newTable[model.Connection]("connections", "OAuth client", idTaken)
	ConnectionKeys = newTable[model.ConnectionKeys]("connection_keys", "OAuth client", idTaken)
)

// ListOrganizations returns those whose name holds search.
func (tx *Tx) ListOrganizations(search string) ([]*model.Organization, error) {
	return Organizations.all(tx, everything().containing("name", search).by("lower(name)"))
}

// RenameOrganization changes an organization's key, in everything that refers to it too.
func (tx *Tx) RenameOrganization(from, to string) error {
	return Organizations.explain(tx.exec("UPDATE organizations SET name = ? WHERE name = ?", to, from))
}

// ListProjects returns a page of an organization's projects.
func (tx *Tx) ListProjects(
	organization string, filter NameFilter, tagged []model.TagPair, visible *Visible, page model.Page,
) (model.List[model.Project], error) {
	q := named(organization, filter).tagged(projectBinding, tagged)
	if visible != nil {
		q.and("id IN (?)", orNone(visible.ProjectIDs))
	}
	return Projects.page(tx, q, page)
}

// ListConnections returns a page of an organization's Git hosts.
func (tx *Tx) ListConnections(organization string, page model.Page) (model.List[model.Connection], error) {
	return Connections.page(tx, where("organization = ?", organization).by("created_at, id"), page)
}

// ConnectionByToken finds a connection by the id of its OAuth token.
func (tx *Tx) ConnectionByToken(tokenID string) (*model.Connection, error) {
	return Connections.one(tx, where("token_id = ?", tokenID))
}
