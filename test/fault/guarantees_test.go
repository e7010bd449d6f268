package fault

import (
	"maps"
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// checkAcknowledgedState reads back each state that a server has acknowledged, but for the first few.
func (s *site) checkAcknowledgedState(t *testing.T, skip int) {
	for _, state := range s.front.acknowledged()[skip:] {
		assert.Equal(t, string(state.content), string(s.download(t, state.id)), "state version %s has changed", state.id)
	}
}

// checkWorkspace returns its runs, newest first, and the objects in its state.
func (r *round) checkWorkspace(id string) ([]*tfe.Run, map[string]bool) {
	t, ctx := r.t, r.t.Context()
	workspace, err := r.api.Workspaces.ReadByID(ctx, id)
	require.NoError(t, err)
	assert.False(t, workspace.Locked, "the lock is stuck")
	list, err := r.api.Runs.List(ctx, workspace.ID, &tfe.RunListOptions{ListOptions: tfe.ListOptions{PageSize: 100}})
	require.NoError(t, err)
	var messages []string
	for _, run := range slices.Backward(list.Items) {
		t.Logf("%s is %s: %s", run.ID, run.Status, run.Message)
		r.seen.add("runs " + string(run.Status))
		assert.True(t, runs.Finished(run.Status), "%s is stuck", run.ID)
		assert.NotContains(t, messages, run.Message, "a run was started twice")
		messages = append(messages, run.Message)
	}
	return list.Items, r.objectsIn(workspace.CurrentStateVersion.ID)
}

func (r *round) checkGuarantees() {
	t, made := r.t, r.made()
	var allRuns []*tfe.Run
	current, tainted := map[string]bool{}, map[string]bool{}
	for _, id := range r.workspaces() {
		itsRuns, objects := r.checkWorkspace(id)
		allRuns = append(allRuns, itsRuns...)
		maps.Copy(current, objects)
	}
	for _, state := range r.front.acknowledged()[r.firstState:] {
		if state.current {
			maps.Copy(tainted, r.objectsIn(state.id))
		}
	}
	assert.Len(t, current, resources)
	for id := range current {
		assert.True(t, slices.ContainsFunc(made, func(o object) bool { return o.id == id }), "the state has %s, which was never made", id)
	}
	for i, o := range made {
		again := slices.DeleteFunc(slices.Clone(made[i+1:]), func(later object) bool { return later.address != o.address })
		for _, later := range again {
			assert.NotEqual(t, o.run, later.run, "%s has made %s twice", o.run, o.address)
		}
		if _, held := current[o.id]; held {
			r.seen.add("resources in the state")
		} else if tainted[o.id] {
			r.seen.add("resources saved as tainted, and replaced")
		} else {
			place := r.findStray(o)
			t.Logf("%s of %s is among those %s", o.address, o.run, place)
			r.seen.add("resources " + place)
			assert.True(t, r.engineKilled ||
				len(r.report(o.run).RecoveryStateVersions) > 0, "%v is in no state, although its engine lived to save it", o)
			if len(again) > 0 && !r.personSteppedIn(allRuns, o.run, again[0].run) {
				t.Errorf("%s made %s again without anybody asking, and the state lacks the one of %s", again[0].run, o.address, o.run)
			}
		}
	}
}

// personSteppedIn tells whether any run after the first, up to the second, was more than the operator's own retry.
func (r *round) personSteppedIn(newestFirst []*tfe.Run, first, second string) bool {
	if r.stack {
		return r.restarts > 0
	}
	at := func(id string) int {
		return slices.IndexFunc(newestFirst, func(run *tfe.Run) bool { return run.ID == id })
	}
	from, to := at(second), at(first)
	return from >= to || slices.ContainsFunc(newestFirst[from:to], func(run *tfe.Run) bool {
		return !strings.Contains(run.Message, ": retry ")
	})
}

// findStray says where a person learns of an object that the state lacks.
func (r *round) findStray(o object) string {
	report := r.report(o.run)
	for _, id := range report.RecoveryStateVersions {
		if _, held := r.objectsIn(id)[o.id]; held {
			return "in a recovery state"
		}
	}
	if slices.ContainsFunc(report.Unsaved, func(u loamapi.UnsavedResource) bool {
		return u.Address == o.address && (u.ID == "" || u.ID == o.id)
	}) {
		return "named in the run's report"
	}
	if r.diskLost && slices.Contains(report.Unheard, o.address) {
		return "named in the run's report, from the plan alone"
	}
	r.t.Errorf("%v is in no state, and its run's report does not name it: %+v", o, report)
	return "lost"
}
