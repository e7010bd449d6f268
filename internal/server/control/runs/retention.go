package runs

import (
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Prune removes a run's logs and its plan. The run itself stays, with all the state that it wrote.
func Prune(s trusted.Session, run *model.Run) error {
	for _, id := range []string{run.PlanID, run.ApplyID, run.PlanJSONBlobID} {
		if err := store.Blobs.Delete(s.Tx, id); err != nil {
			return err
		}
	}
	for _, id := range []string{run.PlanID, run.ApplyID} {
		log := &store.Blob{ID: id, WorkspaceID: run.WorkspaceID, CreatedAt: s.Now}
		if err := store.Blobs.Insert(s.Tx, log); err != nil {
			return err
		}
		if err := s.Tx.Append(log, []byte("This log was older than the server keeps them, and has been removed.\n")); err != nil {
			return err
		}
	}
	run.Pruned, run.PlanJSONBlobID = true, ""
	return store.Runs.Update(s.Tx, run)
}
