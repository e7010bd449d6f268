package runs

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// StateVersion returns a state version, without its content.
func StateVersion(s *session.Session, id string) (*model.StateVersion, error) {
	version, _, err := session.InWorkspace(s, store.StateVersions, id, model.ReadOutputs)
	return version, err
}

// CurrentStateVersion returns a workspace's current state version.
func CurrentStateVersion(s *session.Session, workspaceID string) (*model.StateVersion, error) {
	w, err := s.Workspace(workspaceID, model.ReadOutputs)
	if err != nil {
		return nil, err
	}
	return store.StateVersions.Get(s.Tx, w.CurrentStateID)
}

// StateVersions lists a workspace's state versions, newest first.
func StateVersions(
	s *session.Session, workspaceID string, status model.StateStatus, page model.Page,
) (model.List[model.StateVersion], error) {
	if _, err := s.Workspace(workspaceID, model.ReadState); err != nil {
		return model.List[model.StateVersion]{}, err
	}
	return s.Tx.ListStateVersions(workspaceID, status, page)
}

// StateLinks are signed links to a state version's content. Each is empty where it does not apply.
type StateLinks struct {
	Download, DownloadJSON, Upload, UploadJSON string
}

// DescribeStateVersion returns the links that the caller may have.
func DescribeStateVersion(s *session.Session, v *model.StateVersion) (links StateLinks, err error) {
	w, err := store.Workspaces.Get(s.Tx, v.WorkspaceID)
	if err != nil || !s.Rights.On(w).Has(model.ReadState) {
		return links, err
	}
	if v.BlobID != "" {
		links.Download = s.Sign(session.LinkState, v.ID)
	}
	if v.JSONBlobID != "" {
		links.DownloadJSON = s.Sign(session.LinkStateJSON, v.ID)
	}
	if v.Status == model.StatePending && v.CreatedBy == s.ActorID() {
		links.Upload, links.UploadJSON = s.Sign(session.LinkUploadState, v.ID), s.Sign(session.LinkUploadStateJSON, v.ID)
	}
	return links, nil
}

// Outputs lists a state version's outputs, sensitive values included.
func Outputs(s *session.Session, stateID string) ([]*model.Output, error) {
	if err := mustKnowOutputs(s, stateID); err != nil {
		return nil, err
	}
	return s.Tx.OutputsOf(stateID)
}

// PageOfOutputs is Outputs for one page.
func PageOfOutputs(s *session.Session, stateID string, page model.Page) (model.List[model.Output], error) {
	if err := mustKnowOutputs(s, stateID); err != nil {
		return model.List[model.Output]{}, err
	}
	return s.Tx.ListOutputs(stateID, page)
}

func mustKnowOutputs(s *session.Session, stateID string) error {
	switch version, err := StateVersion(s, stateID); {
	case err != nil:
		return err
	case version.Status == model.StateRemoved:
		return errRemoved(version)
	case version.Unreadable():
		return errUnreadable(version)
	}
	return nil
}

// KnownOutputs is Outputs for an answer that is about more, and so must not fail for a state that the server cannot read.
func KnownOutputs(s *session.Session, stateID string) ([]*model.Output, error) {
	if _, err := StateVersion(s, stateID); err != nil {
		return nil, err
	}
	return s.Tx.OutputsOf(stateID)
}

// Output returns one output, with its value even if that is sensitive.
func Output(s *session.Session, id string) (*model.Output, error) {
	output, err := store.Outputs.Get(s.Tx, id)
	if err != nil {
		return nil, err
	}
	_, err = StateVersion(s, output.StateID)
	return output, err
}
