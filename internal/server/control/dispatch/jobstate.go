package dispatch

import (
	"context"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// JobState returns the state that the job's plan is made from, or nil if there is none.
func JobState(s *session.Session) (*session.Content, error) {
	life, _, err := heldJob(s)
	if err != nil {
		return nil, err
	}
	version, err := s.Tx.StateOrNil(life.Run.BaseStateID)
	if err != nil || version == nil {
		return nil, err
	}
	return s.Content(version.BlobID)
}

// startedApply returns the caller's apply, whether or not it still holds the lease.
func startedApply(s *session.Session) (runs.Lifecycle, *model.Job, error) {
	life, job, err := callersJob(s)
	if err == nil && (job.Phase != model.PhaseApply || job.Attempts == 0 || job.Fence != s.Caller.Token().Fence) {
		err = model.Conflict("only an apply that has started may report state")
	}
	return life, job, err
}

var errNoMoreState = model.Conflict("the apply has ended, and the time for its state is over")

// SaveJobState takes a state that an apply's engine wrote. It is always kept, and becomes current
// unless a newer one may exist.
func SaveJobState(ctx context.Context, c *session.Service, caller session.Caller, body session.Upload) (*model.StateVersion, error) {
	if err := caller.MustHoldJob(); err != nil {
		return nil, err
	}
	state, err := runs.ReceiveStateBody(ctx, c, body)
	if err != nil {
		return nil, err
	}
	defer state.Abandon()
	var version *model.StateVersion
	err = c.UpdateUnder(ctx, caller, caller.JobLock(), func(s *session.Session) error {
		life, job, err := startedApply(s)
		if err == nil {
			version, err = saveState(life, job, state)
		}
		return err
	})
	return version, err
}

func saveState(life runs.Lifecycle, job *model.Job, state *runs.ReceivedState) (*model.StateVersion, error) {
	earlier, err := life.Tx.StateVersionsOfRun(life.Run.ID)
	if err != nil {
		return nil, err
	}
	head, err := life.Tx.StateOrNil(life.Run.HeadStateID)
	if err != nil {
		return nil, err
	}
	for _, version := range append(earlier, head) {
		if version != nil && version.MD5 == state.File.MD5 {
			return version, nil
		}
	}
	if !life.AwaitsState(job) {
		return nil, errNoMoreState
	}
	current, err := mayWriteState(life, job)
	if err != nil {
		return nil, err
	}
	version := &model.StateVersion{
		ID: model.NewID("sv"), WorkspaceID: life.Workspace.ID, Sequence: life.Workspace.NextSequence(), RunID: life.Run.ID,
		Status: model.StateDiscarded, CreatedAt: life.Now,
	}
	version.Describe(state.File)
	if current && (head == nil || (version.Lineage == head.Lineage && version.Serial >= head.Serial)) {
		version.Status, life.Run.HeadStateID = model.StateFinalized, version.ID
	}
	if err := store.StateVersions.Insert(life.Tx, version); err != nil {
		return nil, err
	}
	if err := life.Save(); err != nil {
		return nil, err
	}
	if job.Ended() {
		if err := auditLateState(life, version); err != nil {
			return nil, err
		}
	}
	return version, runs.StoreState(trusted.Of(life.Session), life.Workspace, version, state)
}

func auditLateState(life runs.Lifecycle, version *model.StateVersion) error {
	outcome := "kept for recovery"
	if version.Status == model.StateFinalized {
		outcome = "made current"
	}
	return life.AuditAgent(life.Workspace, "late_state", version, "from "+life.Run.ID+", which had ended; "+outcome)
}

// mayWriteState tells whether the apply is still the only writer. One that has lost its lease is,
// as long as nobody has written since and nobody may be about to.
func mayWriteState(life runs.Lifecycle, job *model.Job) (bool, error) {
	w := life.Workspace
	switch {
	case w.CurrentStateID != life.Run.HeadStateID:
		return false, nil
	case !job.Ended() || w.LockedBy == "":
		return true, nil
	case w.LockedBy != w.CurrentRunID:
		return false, nil // A person holds the lock.
	}
	applying, err := life.Tx.ApplyingRun(w.Scope())
	return applying == nil, err
}

// ReportCreations records the resources that an apply has begun to create, for the case that its
// engine never gets to save them.
func ReportCreations(s *session.Session, creations []*recovery.Creation) error {
	life, job, err := startedApply(s)
	if err != nil {
		return err
	}
	if !life.AwaitsState(job) {
		return errNoMoreState
	}
	for _, creation := range creations {
		creation.RunID = life.Run.ID
		if err := s.Tx.SaveCreation(creation); err != nil {
			return err
		}
	}
	return nil
}
