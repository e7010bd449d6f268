package runs

import (
	"time"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

const (
	// speculationLife is how long a speculative configuration can be planned again after its last use.
	speculationLife = 24 * time.Hour
	// keptStates is how many of a workspace's newest states outlast any retention, the current one among them.
	keptStates = 10
)

// Removals returns the chores that remove what nothing can use again, and what is past its retention.
func Removals(config session.Config, now time.Time) []session.Chore {
	removal := func(doing string, life time.Duration, due dueSince, remove func(*session.Session, string) error) session.Chore {
		return session.Chore{Doing: doing, Do: remove, Due: func(tx *store.Tx, only string) ([]string, error) {
			if life == 0 {
				return nil, nil
			}
			return due(tx, now.Add(-life), only)
		}}
	}
	outdatedStates := func(tx *store.Tx, before time.Time, only string) ([]string, error) {
		return tx.OutdatedStates(before, keptStates, only)
	}
	return []session.Chore{
		removal("removing the files of", speculationLife, (*store.Tx).SpentSpeculations, removeConfiguration),
		removal("pruning", config.Retention, (*store.Tx).UnprunedRuns, prune),
		removal("removing the file of", config.HistoryRetention, outdatedStates, removeState),
		removal("removing the files of", config.HistoryRetention, (*store.Tx).OutdatedConfigurations, removeConfiguration),
	}
}

type dueSince func(tx *store.Tx, before time.Time, only string) ([]string, error)

// prune removes a run's logs and its plan. The run itself stays, with all the state that it wrote.
func prune(s *session.Session, runID string) error {
	run, err := store.Runs.Get(s.Tx, runID)
	if err != nil {
		return err
	}
	if err := deleteBlobs(s, run.PlanID, run.ApplyID, run.PlanJSONBlobID); err != nil {
		return err
	}
	for _, id := range []string{run.PlanID, run.ApplyID} {
		log := &store.Blob{ID: id, WorkspaceID: run.WorkspaceID, CreatedAt: s.Now}
		if err := store.Blobs.Insert(s.Tx, log); err != nil {
			return err
		}
		if err := s.Tx.AppendLog(log, []byte("This log was older than the server keeps them, and has been removed.\n")); err != nil {
			return err
		}
	}
	run.Pruned, run.PlanJSONBlobID = true, ""
	return store.Runs.Update(s.Tx, run)
}

func removeConfiguration(s *session.Session, id string) error {
	version, err := store.Configurations.Get(s.Tx, id)
	if err != nil {
		return err
	}
	return removeFiles(s, version)
}

// removeState leaves the version's description.
func removeState(s *session.Session, id string) error {
	version, err := store.StateVersions.Get(s.Tx, id)
	if err != nil {
		return err
	}
	if err := deleteBlobs(s, version.BlobID, version.JSONBlobID, version.SummaryBlobID); err != nil {
		return err
	}
	if err := s.Tx.DeleteOutputs(id); err != nil {
		return err
	}
	version.Status = model.StateRemoved
	version.BlobID = ""
	version.JSONBlobID = ""
	version.SummaryBlobID = ""
	return store.StateVersions.Update(s.Tx, version)
}

func errRemoved(version *model.StateVersion) error {
	return model.Conflict("state version %s was older than the server keeps them, and has been removed", version.ID)
}

func deleteBlobs(s *session.Session, ids ...string) error {
	for _, id := range ids {
		if err := store.Blobs.Delete(s.Tx, id); err != nil {
			return err
		}
	}
	return nil
}
