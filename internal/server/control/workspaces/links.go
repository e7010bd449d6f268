package workspaces

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// ChangeLinks applies the change to the links of an entity that the caller may change, and audits it.
func ChangeLinks(s *session.Session, c session.LinkChange, links store.Links, owner model.Auditable, targets []string) error {
	subject := owner.Subject().Part(links.Name())
	if err := c.Apply(s, links, subject.ResourceID, targets); err != nil {
		return err
	}
	verb := map[session.LinkChange]string{session.AddLinks: "added ", session.RemoveLinks: "removed ", session.ReplaceLinks: "now only "}[c]
	if c == session.ReplaceLinks || subject.WorkspaceID != "" || len(targets) == 0 {
		return s.Audit(model.ActionUpdate, subject, verb+cmp.Or(s.NamesOf(targets), "nothing"))
	}
	// A set belongs to no workspace, so each that it comes to or leaves gets an event of its own.
	for _, target := range targets {
		subject.WorkspaceID = ""
		if !strings.HasPrefix(target, "prj-") {
			subject.WorkspaceID = target
		}
		if err := s.Audit(model.ActionUpdate, subject, verb+s.NamesOf([]string{target})); err != nil {
			return err
		}
	}
	return nil
}

// StateConsumers lists the workspaces that are named as readers of a workspace's state.
func StateConsumers(s *session.Session, workspaceID string, page model.Page) (model.List[model.Workspace], error) {
	w, err := Get(s, workspaceID)
	if err != nil {
		return model.List[model.Workspace]{}, err
	}
	return List(s, w.Organization, session.WorkspaceFilter{ConsumersOf: w.ID}, page)
}

// ChangeStateConsumers changes which workspaces' runs may read a workspace's state.
func ChangeStateConsumers(s *session.Session, workspaceID string, change session.LinkChange, consumerIDs []string) error {
	w, err := s.Workspace(workspaceID, model.AdministerWorkspace)
	if err != nil {
		return err
	}
	if change != session.RemoveLinks {
		if slices.Contains(consumerIDs, w.ID) {
			return model.Invalid("", "a workspace always reads its own state, and cannot be its own consumer")
		}
		if _, err := s.WorkspacesOf(w.Organization, consumerIDs, model.ReadWorkspace); err != nil {
			return err
		}
	}
	if err := ChangeLinks(s, change, store.StateConsumers, w, consumerIDs); err != nil {
		return err
	}
	return s.Touch(w)
}

// AssignSSHKey gives a workspace's runs a key, or none if the id is empty.
func AssignSSHKey(s *session.Session, workspaceID, keyID string) (*model.Workspace, error) {
	w, err := s.Workspace(workspaceID, model.AdministerWorkspace)
	if err != nil {
		return nil, err
	}
	if keyID != "" {
		key, err := orgs.SSHKey(s, keyID)
		if err != nil {
			return nil, err
		}
		if key.Organization != w.Organization {
			return nil, store.SSHKeys.NotFound()
		}
	}
	w.SSHKeyID = keyID
	if err := s.Touch(w); err != nil {
		return nil, err
	}
	return w, s.Audit(model.ActionUpdate, w, "SSH key "+cmp.Or(keyID, "removed"))
}
