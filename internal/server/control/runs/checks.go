package runs

import (
	"fmt"
	"strings"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Checks returns all that a run's checks came to: each finding, the cost by resource, and any override.
// It has no sets for a run under none.
func Checks(s *session.Session, runID string) (loamapi.RunChecks, error) {
	shown := loamapi.RunChecks{Sets: []loamapi.CheckedSet{}, Results: []check.Result{}}
	life, err := Open(s, runID, model.ReadRuns)
	if err != nil {
		return shown, err
	}
	checks, err := s.Tx.ChecksOf(runID)
	if err != nil || checks == nil {
		return shown, err
	}
	for _, set := range checks.PolicySets {
		shown.Sets = append(shown.Sets, loamapi.CheckedSet{
			ID: set.SetID, Name: set.Name, Description: set.Description, Overridable: set.Overridable,
		})
	}
	shown.StageID = checks.StageID
	shown.CreatedAt = checks.CreatedAt
	shown.EvaluatedAt = checks.EvaluatedAt
	shown.Results, shown.Cost = append(shown.Results, checks.Results...), checks.Report().Cost()
	shown.AwaitsOverride = life.Run.Status == model.RunPostPlanAwaitingDecision
	shown.CanOverride = s.Rights.On(life.Workspace).Has(model.OverridePolicies)
	if shown.Blocked, _, err = life.Blockage(); err != nil {
		return shown, err
	}
	override, err := store.Overrides.Find(s.Tx, runID)
	if override != nil {
		var user *model.User
		if user, err = s.Actor(override.CreatedBy); err == nil {
			shown.Override = &loamapi.Override{ByID: user.ID, By: user.Username, Comment: override.Comment, At: override.CreatedAt}
		}
	}
	switch {
	case checks.EvaluatedAt.IsZero() && life.Run.Status.Final():
		shown.Status = loamapi.ChecksUnreachable
	case checks.EvaluatedAt.IsZero():
		shown.Status = loamapi.ChecksPending
	case override != nil:
		shown.Status = loamapi.ChecksOverridden
	case checks.Report().Blocked():
		shown.Status = loamapi.ChecksFailed
	default:
		shown.Status = loamapi.ChecksPassed
	}
	return shown, err
}

// OverrideStage is OverrideRun for the stage that waits.
func OverrideStage(s *session.Session, id, comment string) (*model.TaskStage, error) {
	stage, err := TaskStage(s, id)
	if err != nil {
		return nil, err
	}
	if _, err := Open(s, stage.RunID, model.OverridePolicies); err != nil {
		return nil, err
	}
	if stage.Stage != model.StagePostPlan {
		return nil, model.Conflict("only the stage %s can be overridden", model.StagePostPlan)
	}
	if err := Override(s, stage.RunID, comment); err != nil {
		return nil, err
	}
	return TaskStage(s, id)
}

// Override lets a run go on that waits because its checks failed, and records who did so and why.
// The run then needs approval like any other.
func Override(s *session.Session, runID, comment string) error {
	life, err := Open(s, runID, model.OverridePolicies)
	if err != nil {
		return err
	}
	if life.Run.Status != model.RunPostPlanAwaitingDecision {
		return model.Conflict("run %s is %s, and does not wait for an override", runID, life.Run.Status)
	}
	if err := model.ValidText("comment", comment); err != nil {
		return err
	}
	blocked, _, err := life.Blockage()
	if err != nil {
		return err
	}
	if err := store.Overrides.Insert(s.Tx, &model.Override{
		ID: runID, Comment: comment, CreatedBy: s.ActorID(), CreatedAt: s.Now,
	}); err != nil {
		return err
	}
	if err := s.Audit("override", life.Run); err != nil {
		return err
	}
	remark := strings.TrimSpace(fmt.Sprintf("Overrode %s\n\n%s", blocked, comment))
	if err := store.Comments.Insert(s.Tx, &model.Comment{
		ID: model.NewID("wsc"), RunID: runID, Body: remark, CreatedBy: s.ActorID(), CreatedAt: s.Now,
	}); err != nil {
		return err
	}
	stage, err := life.stage(model.StagePostPlan, false)
	if err != nil {
		return err
	}
	return life.concludeStage(stage)
}
