package reconcile

import (
	"fmt"
	"time"
)

// AuditEvery is the most resyncs between two audits of an object.
const AuditEvery = 10

// audit records the last complete comparison of an object with the remote side.
type audit struct {
	wanted  string
	changes int64
	stamp   string
	at      time.Time
	passes  int
}

// Audit is a comparison of everything that an object manages with the remote side. It takes many
// requests, so most passes skip it.
type Audit struct {
	// Due is true when the spec has changed, when the remote side may have, and every AuditEvery resyncs.
	Due bool

	pass   *Pass
	record audit
}

// BeginAudit is called before the remote object is read, so that no change can fall between the two.
func (p *Pass) BeginAudit() *Audit { return p.BeginAuditOf("") }

// BeginAuditOf is BeginAudit where more than the object's spec says what is wanted. It takes a digest of the rest.
func (p *Pass) BeginAuditOf(rest string) *Audit {
	last := &p.memory.audit
	last.passes++
	record := audit{wanted: fmt.Sprint(p.object.GetGeneration(), "/", rest), changes: p.memory.changes.Load(), at: p.Now()}
	// Passes that poll a run come faster than resyncs, hence the look at the time.
	overdue := last.passes >= AuditEvery && record.at.Sub(last.at) >= p.syncPeriod
	return &Audit{Due: overdue || last.wanted != record.wanted || last.changes != record.changes, pass: p, record: record}
}

// Stamp takes a value that tends to change with the remote object. Without the event stream, a new one
// makes the audit due.
func (a *Audit) Stamp(stamp string) {
	a.record.stamp = stamp
	a.Due = a.Due || (!a.pass.Streaming() && stamp != a.pass.memory.audit.stamp)
}

// Start marks a due audit as under way: until Done, it stays due.
func (a *Audit) Start() {
	if a.Due {
		a.pass.memory.audit = audit{}
	}
}

// Done records that the remote side matches, if the audit was due.
func (a *Audit) Done() {
	if a.Due {
		a.pass.memory.audit = a.record
	}
}
