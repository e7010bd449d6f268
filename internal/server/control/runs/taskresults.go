package runs

import (
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// A run task has taskSilence between two reports, and taskLife in all.
const (
	taskSilence = 10 * time.Minute
	taskLife    = time.Hour
)

func loadTaskResult(s *session.Session, id string) (Lifecycle, *model.TaskStage, *model.TaskResult, error) {
	result, err := store.TaskResults.Get(s.Tx, id)
	if err != nil {
		return Lifecycle{}, nil, nil, err
	}
	stage, err := store.TaskStages.Get(s.Tx, result.StageID)
	if err != nil {
		return Lifecycle{}, nil, nil, err
	}
	life, err := Load(trusted.Of(s), stage.RunID)
	return life, stage, result, err
}

// ReportTask takes a verdict from the run task that was asked for it.
func ReportTask(s *session.Session, resultID string, verdict model.TaskVerdict) error {
	if s.Caller.Token().Kind != model.TokenTask || s.Caller.Token().TaskResultID != resultID {
		return store.TaskResults.NotFound()
	}
	if err := verdict.Validate(); err != nil {
		return err
	}
	return settleTask(s, resultID, verdict)
}

// settleTask records a verdict, and moves the run on if it was the stage's last.
func settleTask(s *session.Session, resultID string, verdict model.TaskVerdict) error {
	life, stage, result, err := loadTaskResult(s, resultID)
	switch {
	case err != nil || result.TaskVerdict == verdict && verdict.Status != model.TaskRunning:
		return err
	case result.Status != model.TaskRunning:
		return model.Conflict("task result %s is already %s", result.ID, result.Status)
	}
	result.TaskVerdict, result.UpdatedAt = verdict, s.Now
	if err := store.TaskResults.Update(s.Tx, result); err != nil {
		return err
	}
	results, err := s.Tx.TaskResultsOf(stage.ID)
	if err != nil {
		return err
	}
	status, reason := model.JudgeStage(results)
	if status == model.TaskPassed {
		return life.concludeStage(stage)
	}
	if err := life.setStage(stage, status); err != nil || status == model.TaskRunning {
		return err
	}
	return life.End(model.RunErrored, reason)
}

// OverdueTasks returns the ids of the results that run tasks should have given by a time.
func OverdueTasks(s trusted.Session, now time.Time) ([]string, error) {
	return s.Tx.OverdueTaskResults(now.Add(-taskSilence), now.Add(-taskLife))
}

// ExpireTask gives up on a run task, if it is still overdue.
func ExpireTask(s trusted.Session, resultID string, now time.Time) error {
	if overdue, err := OverdueTasks(s, now); err != nil || !slices.Contains(overdue, resultID) {
		return err
	}
	return settleTask(s.Session, resultID, model.TaskVerdict{Status: model.TaskErrored, Message: "it gave no verdict in time"})
}

// TaskResults lists the results of a stage that the caller has read.
func TaskResults(s *session.Session, stage *model.TaskStage) ([]*model.TaskResult, error) {
	return s.Tx.TaskResultsOf(stage.ID)
}

// TaskResult returns one task's result.
func TaskResult(s *session.Session, id string) (*model.TaskResult, error) {
	result, err := store.TaskResults.Get(s.Tx, id)
	if err != nil {
		return nil, err
	}
	_, err = TaskStage(s, result.StageID)
	return result, err
}
