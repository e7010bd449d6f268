package store

import (
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// RunFilter narrows a list of runs. Its zero value keeps everything.
type RunFilter struct {
	WorkspaceID    string
	WorkspaceNames []string
	// PoolNames keeps the runs of the workspaces that use these pools.
	PoolNames []string
	// A run's status must be among both Statuses and StatusGroup.
	Statuses    []model.RunStatus
	StatusGroup []model.RunStatus
	Sources     []string
	// Operations are the TFE API's words for what a run does, which runOperation lists.
	Operations []string
	// Search is part of a run's id or message.
	Search string
	// User is part of the username of who started a run, and Commit the start of its commit's SHA.
	User, Commit string
	// From and Until, if set, bound the time of a run's creation.
	From, Until time.Time
}

const runOperation = `CASE WHEN plan_only THEN 'plan_only' WHEN save_plan THEN 'save_plan' WHEN is_destroy THEN 'destroy'
	WHEN refresh_only THEN 'refresh_only' WHEN allow_empty_apply THEN 'empty_apply' ELSE 'plan_and_apply' END`

// ListRuns returns a page of an organization's runs, newest first.
func (tx *Tx) ListRuns(organization string, f RunFilter, visible *Visible, page model.Page) (model.List[model.Run], error) {
	q := where("organization = ?", organization).by("created_at DESC, id DESC")
	if statuses := slices.Concat(f.Statuses, f.StatusGroup); len(statuses) > 0 && !slices.ContainsFunc(statuses, model.RunStatus.Final) {
		// Few runs are unfinished. An order that no index has keeps SQLite from looking for them among all the others.
		q.by("coalesce(created_at, created_at) DESC, id DESC")
	}
	if f.WorkspaceID != "" {
		q = where("workspace_id = ?", f.WorkspaceID).by("sequence DESC")
	}
	q.containing("id || ' ' || message", f.Search).
		andIf(!f.From.IsZero(), "created_at >= ?", f.From.UTC()).
		andIf(!f.Until.IsZero(), "created_at < ?", f.Until.UTC()).
		andIf(len(f.Statuses) > 0, "status IN (?)", f.Statuses).
		andIf(len(f.StatusGroup) > 0, "status IN (?)", f.StatusGroup).
		andIf(len(f.Sources) > 0, "source IN (?)", f.Sources).
		andIf(len(f.Operations) > 0, runOperation+" IN (?)", f.Operations)
	if users := everything().containing("username", f.User); f.User != "" {
		q.and("created_by IN (SELECT id FROM users"+users.filter()+")", users.args...)
	}
	if commits := everything().matching(`"commit"`, `{"commit-sha":"`+f.Commit+"*"); f.Commit != "" {
		q.and("configuration_id IN (SELECT id FROM configuration_versions"+commits.filter()+")", commits.args...)
	}
	if visible != nil || len(f.WorkspaceNames)+len(f.PoolNames) > 0 {
		workspaces := workspaceQuery(organization, WorkspaceFilter{NameFilter: NameFilter{Names: f.WorkspaceNames}, Rows: AllRows}, visible).
			andIf(len(f.PoolNames) > 0, "agent_pool_id IN (SELECT id FROM agent_pools WHERE name IN (?))", f.PoolNames)
		q.and("EXISTS (SELECT 1 FROM workspaces"+workspaces.and("id = runs.workspace_id").filter()+")", workspaces.args...)
	}
	if len(q.conditions) > 1 || f.WorkspaceID != "" {
		return Runs.page(tx, q, page)
	}
	runs, err := Runs.readPage(tx, q, page)
	if err != nil {
		return model.List[model.Run]{}, err
	}
	counts, err := column[int](tx, "SELECT coalesce(max(run_count), 0) FROM organizations WHERE name = ?", organization)
	if err != nil {
		return model.List[model.Run]{}, err
	}
	return model.List[model.Run]{Items: runs, Total: counts[0]}, nil
}

// RunsAwaitingPeople returns a page of the runs that wait for approval or an override, oldest first.
// Those of Stacks are left out.
func (tx *Tx) RunsAwaitingPeople(organization string, visible *Visible, page model.Page) (model.List[model.Run], error) {
	waiting := []model.RunStatus{model.RunPlanned, model.RunPostPlanCompleted, model.RunPlannedAndSaved, model.RunPostPlanAwaitingDecision}
	workspaces := workspaceQuery(organization, WorkspaceFilter{}, visible).and("id = runs.workspace_id")
	return Runs.page(tx, where("organization = ? AND status IN (?)", organization, waiting).
		and("EXISTS (SELECT 1 FROM workspaces"+workspaces.filter()+")", workspaces.args...).by("created_at, id"), page)
}
