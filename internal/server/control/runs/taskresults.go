package runs

import (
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

// ExpireTask gives up on one run task that is overdue. It tells whether there was one.
func ExpireTask(s trusted.Session) (bool, error) {
	result, err := s.Tx.OverdueTaskResult(s.Now.Add(-taskSilence), s.Now.Add(-taskLife))
	if err != nil || result == nil {
		return false, err
	}
	return true, settleTask(s.Session, result.ID, model.TaskVerdict{Status: model.TaskErrored, Message: "it gave no verdict in time"})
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
