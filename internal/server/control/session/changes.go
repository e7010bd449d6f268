package session

import (
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// NotifyPool tells waiting requests that a pool has changed.
func (s *Session) NotifyPool(p *model.AgentPool) {
	s.Notify(model.Change{Kind: model.ChangedAgentPool, ID: p.ID, Scope: p.Scope(), PoolID: p.ID})
}

// NotifyProject tells waiting requests that a project has changed.
func (s *Session) NotifyProject(p *model.Project) {
	s.Notify(model.Change{Kind: model.ChangedProject, ID: p.ID, Scope: p.Scope()})
}

// Notify tells waiting requests of a change, once it is committed.
func (s *Session) Notify(change model.Change) {
	change.Origin = s.Caller.Origin
	s.Tx.Notify(change)
}

// Touch saves a workspace after a change to it or to anything that hangs from it.
func (s *Session) Touch(w *model.Workspace) error {
	w.UpdatedAt = s.Now
	s.NotifyWorkspace(w)
	return store.Workspaces.Update(s.Tx, w)
}

// TouchAll is Touch for the workspaces with these ids.
func (s *Session) TouchAll(ids []string) error {
	for _, id := range ids {
		w, err := store.Workspaces.Get(s.Tx, id)
		if err != nil {
			return err
		}
		if err := s.Touch(w); err != nil {
			return err
		}
	}
	return nil
}

// NotifyWorkspace tells waiting requests that a workspace or a Stack has changed.
func (s *Session) NotifyWorkspace(w *model.Workspace) {
	s.Notify(model.Change{Kind: w.Kind().Change, ID: w.ID, Scope: w.Scope(), PoolID: w.AgentPoolID})
}
