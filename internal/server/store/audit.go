package store

import (
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// AuditEvents only grows.
var AuditEvents = newTable[model.AuditEvent]("audit_events", "audit event", idTaken)

// ListAuditEvents returns a page of the events after a time, newest first. An empty organization is all of the server.
func (tx *Tx) ListAuditEvents(organization string, since time.Time, page model.Page) (model.List[model.AuditEvent], error) {
	q := where("created_at > ?", since.UTC()).andIf(organization != "", "organization = ?", organization)
	return AuditEvents.page(tx, q.by("created_at DESC, id DESC"), page)
}
