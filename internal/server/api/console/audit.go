package console

import (
	"time"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func auditTrail(r *request, s *session.Session) (paged[model.AuditEvent], error) {
	organization, page := r.organization(), r.page(2*pageSize)
	if r.query("all") != "" && r.frame.IsAdministrator() {
		organization = ""
	}
	list, err := orgs.AuditEvents(s, organization, time.Time{}, page)
	return pageOf(r, page, list), err
}
