package control

import (
	"cmp"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

func (s *Session) stateVersion(id string, need model.Permissions) (*model.StateVersion, *model.Workspace, error) {
	return inWorkspace(s, store.StateVersions, id, need, func(v *model.StateVersion) string { return v.WorkspaceID })
}

func (s *Session) stateOrNil(id string) (*model.StateVersion, error) {
	if id == "" {
		return nil, nil
	}
	return store.StateVersions.Get(s.tx, id)
}

// stateFile reads the summary of an encrypted state, if it has one. It returns nil for an empty id.
func (s *Session) stateFile(id string) (*tffile.State, error) {
	version, err := s.stateOrNil(id)
	if err != nil || version == nil {
		return nil, err
	}
	raw, err := s.tx.ReadBlob(cmp.Or(version.SummaryBlobID, version.BlobID), 0, MaxState)
	if err != nil {
		return nil, err
	}
	return model.ParseState(raw)
}

// StateVersion returns a state version, without its content.
func (s *Session) StateVersion(id string) (*model.StateVersion, error) {
	version, _, err := s.stateVersion(id, model.ReadOutputs)
	return version, err
}

// CurrentStateVersion returns a workspace's current state version.
func (s *Session) CurrentStateVersion(workspaceID string) (*model.StateVersion, error) {
	w, err := s.workspace(workspaceID, model.ReadOutputs)
	if err != nil {
		return nil, err
	}
	return store.StateVersions.Get(s.tx, w.CurrentStateID)
}

// StateVersions lists a workspace's state versions, newest first.
func (s *Session) StateVersions(workspaceID string, status model.StateStatus, page model.Page) (model.List[model.StateVersion], error) {
	if _, err := s.workspace(workspaceID, model.ReadState); err != nil {
		return model.List[model.StateVersion]{}, err
	}
	return s.tx.ListStateVersions(workspaceID, status, page)
}

// Resources lists what a workspace's current state manages. The version is nil if there is none.
func (s *Session) Resources(workspaceID string) (*model.StateVersion, []*tffile.Resource, error) {
	w, err := s.workspace(workspaceID, model.ReadState)
	if err != nil || w.CurrentStateID == "" {
		return nil, nil, err
	}
	version, err := store.StateVersions.Get(s.tx, w.CurrentStateID)
	if err != nil {
		return nil, nil, err
	}
	if version.Unreadable() {
		return nil, nil, errUnreadable(version)
	}
	file, err := s.stateFile(version.ID)
	if err != nil {
		return nil, nil, err
	}
	return version, file.ManagedResources(), nil
}

// StateLinks are signed links to a state version's content. Each is empty where it does not apply.
type StateLinks struct {
	Download, DownloadJSON, Upload, UploadJSON string
}

// DescribeStateVersion returns the links that the caller may have.
func (s *Session) DescribeStateVersion(v *model.StateVersion) (links StateLinks, err error) {
	w, err := store.Workspaces.Get(s.tx, v.WorkspaceID)
	if err != nil || !s.rights.on(w).Has(model.ReadState) {
		return links, err
	}
	if v.BlobID != "" {
		links.Download = s.sign(linkState, v.ID)
	}
	if v.JSONBlobID != "" {
		links.DownloadJSON = s.sign(linkStateJSON, v.ID)
	}
	if v.Status == model.StatePending && v.CreatedBy == s.actorID() {
		links.Upload, links.UploadJSON = s.sign(linkUploadState, v.ID), s.sign(linkUploadStateJSON, v.ID)
	}
	return links, nil
}

// Outputs lists a state version's outputs, sensitive values included.
func (s *Session) Outputs(stateID string) ([]*model.Output, error) {
	version, err := s.StateVersion(stateID)
	if err != nil {
		return nil, err
	}
	if version.Unreadable() {
		return nil, errUnreadable(version)
	}
	return s.tx.OutputsOf(stateID)
}

// KnownOutputs is Outputs for an answer that is about more, and so must not fail for a state that the server cannot read.
func (s *Session) KnownOutputs(stateID string) ([]*model.Output, error) {
	if _, err := s.StateVersion(stateID); err != nil {
		return nil, err
	}
	return s.tx.OutputsOf(stateID)
}

// Output returns one output, with its value even if that is sensitive.
func (s *Session) Output(id string) (*model.Output, error) {
	output, err := store.Outputs.Get(s.tx, id)
	if err != nil {
		return nil, err
	}
	_, err = s.StateVersion(output.StateID)
	return output, err
}
