package server_test

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// agent speaks the agent protocol step by step, so that tests can stop at any point.
type agent struct {
	*world
	token, id string
}

func agentRoute(route string, id string) string {
	return strings.Replace(strings.Replace(route, " ", " "+agentproto.Prefix, 1), "{agent}", id, 1)
}

func (w *world) agent() *agent { return w.agentWith(w.AgentToken) }

func (w *world) agentWith(token string) *agent {
	w.t.Helper()
	var registered agentproto.Registered
	w.expect(token, agentRoute(agentproto.RouteRegister, ""), agentproto.Registration{Name: "tester"}, &registered)
	return &agent{w, token, registered.AgentID}
}

type job struct {
	agentproto.Job
	w *world
}

func (a *agent) claim() *job {
	a.t.Helper()
	j := &job{w: a.world}
	a.expect(a.token, agentRoute(agentproto.RouteClaim, a.id), nil, &j.Job)
	return j
}

func (a *agent) start() *job {
	a.t.Helper()
	j := a.claim()
	require.Equal(a.t, agentproto.Continue, j.beat(""))
	return j
}

// plan carries out the next job, which is a plan that finds changes.
func (a *agent) plan() *job {
	a.t.Helper()
	j := a.start()
	require.Equal(a.t, agentproto.PhasePlan, j.Phase)
	j.finishPlan()
	return j
}

func (j *job) send(route string, body any) (int, string) {
	return j.w.send(j.Token, agentRoute(route, ""), body)
}

func (j *job) call(route string, body, answer any) {
	j.w.t.Helper()
	j.w.expect(j.Token, agentRoute(route, ""), body, answer)
}

func (j *job) beat(seen agentproto.Directive) agentproto.Directive {
	var order agentproto.Order
	j.call(agentproto.RouteHeartbeat, agentproto.Heartbeat{Seen: seen}, &order)
	return order.Directive
}

func (j *job) log(offset int, text string) {
	j.call(fmt.Sprint(agentproto.RouteLog, "?offset=", offset), text, nil)
}

func (j *job) finishPlan() {
	j.call(agentproto.RoutePutPlan, "the plan of "+j.RunID, nil)
	j.call(agentproto.RoutePutPlanJSON, `{"format_version":"1.2"}`, nil)
	changes := loamapi.Changes{Add: 2, Change: 1, Move: 3, Forget: 4}
	j.call(agentproto.RouteFinish, agentproto.Result{Outcome: agentproto.Succeeded, HasChanges: true, Changes: changes}, nil)
}

func (j *job) finish(outcome agentproto.Outcome) {
	j.w.t.Helper()
	j.call(agentproto.RouteFinish, agentproto.Result{Outcome: outcome}, nil)
}

func (j *job) save(state string) (stored agentproto.StateStored) {
	j.w.t.Helper()
	j.call(agentproto.RoutePutState, state, &stored)
	return stored
}

func (j *job) created(names ...string) {
	var progress agentproto.Progress
	for _, name := range names {
		progress.Resources = append(progress.Resources,
			agentproto.ResourceProgress{Address: "thing." + name, Action: "create", Stage: agentproto.Started},
			agentproto.ResourceProgress{Address: "thing." + name, Action: "create", Stage: agentproto.Completed, ID: "id-" + name})
	}
	j.call(agentproto.RouteProgress, progress, nil)
}
