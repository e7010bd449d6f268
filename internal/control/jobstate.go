package control

import (
	"context"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// JobState returns the state that the job's plan is made from, or nil if there is none.
func (s *Session) JobState() (*Content, error) {
	f, _, err := s.heldJob()
	if err != nil {
		return nil, err
	}
	version, err := s.stateOrNil(f.run.BaseStateID)
	if err != nil || version == nil {
		return nil, err
	}
	return s.content(version.BlobID)
}

// startedApply returns the caller's apply, whether or not it still holds the lease.
func (s *Session) startedApply() (flow, *model.Job, error) {
	f, job, err := s.callersJob()
	if err == nil && (job.Phase != model.PhaseApply || job.Attempts == 0 || job.Fence != s.caller.token.Fence) {
		err = model.Conflict("only an apply that has started may report state")
	}
	return f, job, err
}

// SaveJobState takes a state that an apply's engine wrote. It is always kept, and becomes current
// unless a newer one may exist.
func (c *Service) SaveJobState(ctx context.Context, caller Caller, body Upload) (*model.StateVersion, error) {
	if err := caller.MustHoldJob(); err != nil {
		return nil, err
	}
	file, raw, err := readState(body)
	if err != nil {
		return nil, err
	}
	var version *model.StateVersion
	err = c.Update(ctx, caller, func(s *Session) error {
		f, job, err := s.startedApply()
		if err == nil {
			version, err = f.saveState(job, file, raw)
		}
		return err
	})
	return version, err
}

func (f flow) saveState(job *model.Job, file *tffile.State, raw []byte) (*model.StateVersion, error) {
	earlier, err := f.tx.StateVersionsOfRun(f.run.ID)
	if err != nil {
		return nil, err
	}
	head, err := f.stateOrNil(f.run.HeadStateID)
	if err != nil {
		return nil, err
	}
	for _, version := range append(earlier, head) {
		if version != nil && version.MD5 == file.MD5 {
			return version, nil
		}
	}
	current, err := f.mayWriteState(job)
	if err != nil {
		return nil, err
	}
	version := &model.StateVersion{
		ID: model.NewID("sv"), WorkspaceID: f.workspace.ID, Sequence: f.workspace.NextSequence(), RunID: f.run.ID,
		Status: model.StateDiscarded, CreatedAt: f.now,
	}
	version.Describe(file)
	if current && (head == nil || (version.Lineage == head.Lineage && version.Serial >= head.Serial)) {
		version.Status, f.run.HeadStateID = model.StateFinalized, version.ID
	}
	if err := store.StateVersions.Insert(f.tx, version); err != nil {
		return nil, err
	}
	if err := f.storeState(version, file, raw); err != nil {
		return nil, err
	}
	if err := f.save(); err != nil {
		return nil, err
	}
	if version.Status == model.StateDiscarded {
		return version, store.Workspaces.Update(f.tx, f.workspace)
	}
	return version, f.makeCurrent(f.workspace, version)
}

// mayWriteState tells whether the apply is still the only writer. One that has lost its lease is,
// as long as nobody has written since and nobody may be about to.
func (f flow) mayWriteState(job *model.Job) (bool, error) {
	w := f.workspace
	switch {
	case w.CurrentStateID != f.run.HeadStateID:
		return false, nil
	case !job.Ended() || w.LockedBy == "":
		return true, nil
	case w.LockedBy != w.CurrentRunID:
		return false, nil // A person holds the lock.
	}
	applying, err := f.tx.ApplyingRun(w.Scope())
	return applying == nil, err
}

// ReportCreations records the resources that an apply has begun to create, for the case that its
// engine never gets to save them.
func (s *Session) ReportCreations(creations []*model.Creation) error {
	f, _, err := s.startedApply()
	if err != nil {
		return err
	}
	for _, creation := range creations {
		creation.RunID = f.run.ID
		if err := s.tx.SaveCreation(creation); err != nil {
			return err
		}
	}
	return nil
}
