package runs

import (
	"fmt"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// SettlePolicySets settles which policy sets the run is under. It does so when the run is made, as the CLIs look
// only then for a stage to follow, and again each time that an agent claims the plan.
func (life Lifecycle) SettlePolicySets() error {
	sets, err := life.Tx.PolicySetsOver(life.Workspace)
	if err != nil {
		return err
	}
	var given []model.GivenPolicySet
	for _, set := range sets {
		if set.CurrentVersionID != "" || !set.Checks.IsZero() {
			given = append(given, model.GivenPolicySet{PolicySetSettings: set.PolicySetSettings, SetID: set.ID, VersionID: set.CurrentVersionID})
		}
	}
	switch checks, err := life.Tx.ChecksOf(life.Run.ID); {
	case err != nil || checks == nil && len(given) == 0:
		return err
	case checks != nil:
		checks.PolicySets = given
		return store.RunChecks.Update(life.Tx, checks)
	}
	stage, err := life.stage(model.StagePostPlan, true)
	if err != nil {
		return err
	}
	return store.RunChecks.Insert(life.Tx, &model.RunChecks{ID: life.Run.ID, StageID: stage.ID, PolicySets: given, CreatedAt: life.Now})
}

// KeepChecks stores a finished plan's results. It returns a reason if they are not all there.
func (life Lifecycle) KeepChecks(results []check.Result) (lack string, err error) {
	checks, err := life.Tx.ChecksOf(life.Run.ID)
	if err != nil || checks == nil {
		return "", err
	}
	checks.Results, checks.EvaluatedAt = results, life.Now
	if set := checks.Unanswered(); set != "" {
		return fmt.Sprintf("The agent did not run the checks of policy set %s.", set), nil
	}
	return "", store.RunChecks.Update(life.Tx, checks)
}

// concludeStage ends a stage whose run tasks have passed, as the run's checks say.
func (life Lifecycle) concludeStage(stage *model.TaskStage) error {
	blocked, overridable, err := life.Blockage()
	switch {
	case err != nil:
		return err
	case blocked == "" || stage.Stage != model.StagePostPlan:
		if err := life.setStage(stage, model.TaskPassed); err != nil {
			return err
		}
		return life.leaveStage(stage.Stage)
	case !overridable:
		if err := life.setStage(stage, model.TaskFailed); err != nil {
			return err
		}
		return life.End(model.RunErrored, "Blocked by "+blocked)
	}
	if err := life.setStage(stage, model.TaskAwaitingOverride); err != nil {
		return err
	}
	if err := life.MoveTo(model.RunPostPlanAwaitingDecision); err != nil {
		return err
	}
	return life.announce(model.TriggerNeedsAttention)
}

// Blockage names the rules and resources that stand in the run's way, if any do.
func (life Lifecycle) Blockage() (summary string, overridable bool, err error) {
	checks, err := life.Tx.ChecksOf(life.Run.ID)
	if err != nil || checks == nil || !checks.Report().Blocked() {
		return "", false, err
	}
	if override, err := life.Tx.OverrideOf(life.Run.ID); err != nil || override != nil {
		return "", false, err
	}
	if only, err := life.onlyLooks(); err != nil || only {
		return "", false, err
	}
	return checks.Report().Summary(), checks.Overridable() && !life.Run.PlanOnly, nil
}

// onlyLooks tells whether the run is a look at drift, or a Stack's preview of a component whose inputs are
// not known yet. Neither is applied, and a verdict would hide the drift, or stop the plan that deserves one.
func (life Lifecycle) onlyLooks() (bool, error) {
	switch {
	case !life.Run.PlanOnly:
		return false, nil
	case life.Run.RefreshOnly || life.Run.Source == model.SourceAssessment:
		return true, nil
	case life.Workspace.Kind().OwnRuns:
		return false, nil
	}
	configuration, err := store.Configurations.Get(life.Tx, life.Run.ConfigurationID)
	return err == nil && !configuration.Speculative, err
}
