package session

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Audit records what the caller does, if that is a person, a team or an organization's token. The event belongs to the
// organization in which they were last authorised. The details say what was given to whom, and never hold a value.
func (s *Session) Audit(action string, subject model.Auditable, details ...string) error {
	return s.AuditIn(s.actedIn, action, subject, details...)
}

// AuditIn is Audit for another organization, or with an empty name for the whole server.
func (s *Session) AuditIn(organization, action string, subject model.Auditable, details ...string) error {
	if s.ActorID() == "" {
		return nil
	}
	actor, err := s.Actor(s.ActorID())
	if err != nil {
		return err
	}
	event := &model.AuditEvent{
		ID: model.NewID("ae"), Organization: organization, Action: action, AuditSubject: subject.Subject(),
		Detail: strings.Join(details, "; "), ActorID: actor.ID, ActorName: actor.Username,
		TokenID: s.Caller.token.ID, Origin: s.Caller.Origin,
		// The events of one request keep their order.
		CreatedAt: s.Now.Add(time.Duration(s.audited) * time.Microsecond),
	}
	if event.WorkspaceID != "" {
		w, err := store.Workspaces.Get(s.Tx, event.WorkspaceID)
		if err != nil {
			return err
		}
		event.WorkspaceName = w.Name
	}
	s.audited++
	return store.AuditEvents.Insert(s.Tx, event)
}

// AuditAgent records what the holder of a job's token does to a workspace, where people should know of that.
func (s *Session) AuditAgent(w *model.Workspace, action string, subject model.Auditable, detail string) error {
	token := s.Caller.token
	return store.AuditEvents.Insert(s.Tx, &model.AuditEvent{
		ID: model.NewID("ae"), Organization: w.Organization, Action: action, AuditSubject: subject.Subject(), WorkspaceName: w.Name,
		Detail: detail, ActorID: token.JobID, ActorName: "agent of " + token.JobID, TokenID: token.ID, CreatedAt: s.Now,
	})
}

// errUnaudited is a fault in a use case, which no caller can mend.
var errUnaudited = errors.New("a use case changed something for a person, and left no audit event")

// NamesOf words a list of targets for an event's details: workspaces and projects by their names, and anything else as it is.
// An id from another organization stays an id, as the caller may have made it up to learn the name.
func (s *Session) NamesOf(targets []string) string {
	names := slices.Clone(targets)
	for i, id := range targets {
		if w, err := store.Workspaces.Get(s.Tx, id); err == nil && w.Organization == s.actedIn {
			names[i] = w.Kind().Noun + " " + w.Name
		} else if p, err := store.Projects.Get(s.Tx, id); err == nil && p.Organization == s.actedIn {
			names[i] = "project " + p.Name
		}
	}
	return strings.Join(names, ", ")
}
