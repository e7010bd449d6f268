package runs

import (
	"fmt"
	"strings"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// explainWait says what a run waits for, unless that is a person's decision.
func (life Lifecycle) explainWait(report *recovery.Report) (err error) {
	switch holder := life.Workspace.LockedBy; life.Run.Status {
	case model.RunPlanQueued, model.RunApplyQueued:
		return life.explainQueue(report)
	case model.RunPrePlanRunning, model.RunPostPlanRunning, model.RunPreApplyRunning:
		return life.explainTasks(report)
	case model.RunPending, model.RunConfirmed:
		if !strings.HasPrefix(holder, "run-") {
			report.LockHolder, err = life.NameOf(holder)
			holder = report.LockHolder
		}
		report.Waiting = "the workspace is locked by " + holder
	}
	return err
}

func (life Lifecycle) explainQueue(report *recovery.Report) error {
	jobID := life.Run.PlanID
	if life.Run.Status == model.RunApplyQueued {
		jobID = life.Run.ApplyID
	}
	job, err := store.Jobs.Get(life.Tx, jobID)
	if err != nil {
		return err
	}
	pool, err := store.AgentPools.Get(life.Tx, life.Workspace.PoolID())
	if err != nil {
		return err
	}
	connected, err := life.Tx.ConnectedInPool(pool.ID)
	if err != nil {
		return err
	}
	idle, err := life.Tx.IdleInPool(pool.ID)
	agents := fmt.Sprintf("the agents of pool %q", pool.Name)
	if pool.ID == model.BuiltinPoolID {
		agents = "the server's own agents"
	}
	switch {
	case connected == 0 && pool.ID == model.BuiltinPoolID:
		report.NoAgents, report.Waiting = true, "none of "+agents+" is connected"
	case connected == 0:
		report.NoAgents, report.Waiting = true, fmt.Sprintf("agent pool %q has no agent connected", pool.Name)
	case idle == 0 && job.AgentID == "":
		report.Waiting = "all of " + agents + " are busy"
	}
	return err
}

func (life Lifecycle) explainTasks(report *recovery.Report) error {
	stages, err := life.Tx.TaskStagesOf(life.Run.ID)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		results, err := life.Tx.TaskResultsOf(stage.ID)
		if err != nil {
			return err
		}
		for _, result := range results {
			if result.Status == model.TaskRunning {
				report.Waiting = "run task " + result.TaskName + " has given no verdict yet"
				return nil
			}
		}
	}
	return nil
}
