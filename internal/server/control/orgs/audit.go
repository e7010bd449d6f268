package orgs

import (
	"time"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// AuditEvents lists an organization's events after a time, newest first. Without a name it is the
// organization of the caller's token, and for the administrator the whole server.
func AuditEvents(s *session.Session, organization string, since time.Time, page model.Page) (model.List[model.AuditEvent], error) {
	if organization == "" && len(s.Rights.Organizations()) == 1 {
		organization = s.Rights.Organizations()[0]
	}
	if organization != "" || !s.Rights.IsAdmin {
		if _, err := s.Organization(organization, model.ReadAuditTrail); err != nil {
			return model.List[model.AuditEvent]{}, err
		}
	}
	return s.Tx.ListAuditEvents(organization, since, page)
}
