package runs

import (
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// This file takes what only an agent can know of a state: what an encrypted one holds, and
// which outputs are sensitive by loam's doing.

func errUnreadable(version *model.StateVersion) error {
	return model.Conflict("the engine encrypted state version %s, so the server cannot read it; "+
		"its outputs and resources are known once a run that can apply has planned against it", version.ID)
}

// PlanMayDescribeState keeps someone who may only plan from saying what the outputs are.
func (life Lifecycle) PlanMayDescribeState() (bool, error) {
	base, err := life.Tx.StateOrNil(life.Run.BaseStateID)
	if err != nil || base == nil || !base.Unreadable() || life.Run.PlanOnly {
		return false, err
	}
	configuration, err := life.Configuration()
	if err != nil {
		return false, err
	}
	return configuration.MayApply, nil
}

// DescribeState completes the state with which a job ended. The summary is the result's, or nil.
func (life Lifecycle) DescribeState(job *model.Job, result agentproto.Result, summary *ReceivedState) error {
	head, err := life.Tx.StateOrNil(life.Run.HeadStateID)
	if err != nil || head == nil {
		return err
	}
	if job.Phase == model.PhasePlan {
		if may, err := life.PlanMayDescribeState(); err != nil || !may {
			return err
		}
	}
	if head.Unreadable() && summary != nil {
		if err := life.keepSummary(head, summary); err != nil {
			return err
		}
	}
	evaluatedAll := job.Phase == model.PhaseApply && result.Outcome == agentproto.Succeeded && len(life.Run.TargetAddrs) == 0
	return settleOutputs(life.Session, head, result.UndeclaredOutputs, evaluatedAll)
}

func (life Lifecycle) keepSummary(version *model.StateVersion, summary *ReceivedState) error {
	// Another serial is that of a state which came too late, or which the server refused.
	if summary.File.Serial != version.Serial || summary.File.Lineage != version.Lineage {
		return nil
	}
	if err := summary.keepAs(life.Session, &version.SummaryBlobID, version, life.Run.BaseStateID); err != nil {
		return err
	}
	version.ResourceCount = summary.File.ResourceCount()
	if life.Workspace.CurrentStateID != version.ID {
		return store.StateVersions.Update(life.Tx, version)
	}
	if err := summary.listing.giveTo(life.Session, version); err != nil {
		return err
	}
	if err := store.StateVersions.Update(life.Tx, version); err != nil {
		return err
	}
	life.Workspace.ResourceCount = version.ResourceCount
	life.Notify(model.Change{Kind: model.ChangedState, ID: version.ID, Scope: life.Workspace.Scope()})
	return store.Workspaces.Update(life.Tx, life.Workspace)
}
