package agent

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server"
)

func TestKilledAgentLosesNoState(t *testing.T) {
	r := newRig(t)
	kill := r.startProcess()
	h := r.holdApply()
	kill()
	h.Await(h.run, tfe.RunErrored)
	require.ElementsMatch(t, bothResources, h.Resources())
	require.Contains(t, h.Log(h.run), `agent "tester" died`)
	r.awaitEmptyDataDir()
}

func TestKilledAgentsPlanIsQueuedAgain(t *testing.T) {
	r := newRig(t)
	r.fail(agentproto.RoutePutPlan, answer(http.StatusBadGateway))
	kill := r.startProcess()
	w := r.workspace("replanned", quickConfig)
	run := w.Run()
	r.awaitCalls(agentproto.RoutePutPlan, 1)
	kill()
	w.Await(run, tfe.RunPlanQueued)

	r.fail(agentproto.RoutePutPlan, nil)
	r.start()
	w.Await(run, tfe.RunApplied)
}

func TestKilledWorkerLosesNoState(t *testing.T) {
	r := newRig(t)
	r.start()
	h := r.holdApply()
	runnertest.Kill(runnertest.Parent(t, h.enginePID))
	h.Await(h.run, tfe.RunErrored)
	require.ElementsMatch(t, bothResources, h.Resources())
	require.Contains(t, h.Log(h.run), `the worker process of agent "tester" died`)
	r.awaitEmptyDataDir()
}

func TestUndeliveredStateIsSentAfterARestart(t *testing.T) {
	r := newRig(t)
	r.fail(agentproto.RoutePutState, answer(http.StatusServiceUnavailable))
	kill := r.startProcess()
	h := r.holdApply()
	worker := runnertest.Parent(t, h.enginePID)
	h.gate.Open(t)
	require.Eventually(t, func() bool {
		left, _ := (&runDir{path: filepath.Join(runsDir(r.config.DataDir), h.run)}).readRecord()
		return left.Result != nil
	}, runnertest.Patience, runnertest.Tick)
	kill()
	runnertest.Kill(worker)
	require.Empty(t, h.Resources())

	r.fail(agentproto.RoutePutState, nil)
	r.start()
	h.Await(h.run, tfe.RunApplied)
	require.ElementsMatch(t, bothResources, h.Resources())
	r.awaitEmptyDataDir()
}

func TestUnreachableServerDoesNotInterruptAnApply(t *testing.T) {
	r := newRig(t)
	r.start()
	h := r.holdApply()
	// A proxy without a backend may answer anything, and none of it is the server's word.
	r.fail(everyRoute, answer(http.StatusNotFound))
	r.fail(agentproto.RouteHeartbeat, answer(http.StatusConflict))
	r.awaitCalls(agentproto.RouteHeartbeat, 3)
	h.gate.Open(t)
	r.awaitCalls(agentproto.RoutePutState, 3)

	r.fail(everyRoute, nil)
	r.fail(agentproto.RouteHeartbeat, nil)
	h.Await(h.run, tfe.RunApplied)
	require.ElementsMatch(t, bothResources, h.Resources())
	require.Contains(t, h.Log(h.run), "The state could not be uploaded")
}

func TestLostLeaseStopsTheEngineAndKeepsItsState(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.Lease = 6 * time.Second })
	r.start()
	h := r.holdApply()
	r.fail(agentproto.RouteHeartbeat, answer(http.StatusBadGateway))
	h.Await(h.run, tfe.RunErrored)

	r.fail(agentproto.RouteHeartbeat, nil)
	r.awaitEmptyDataDir()
	require.ElementsMatch(t, bothResources, h.Resources())
}

func TestKillDirectiveStopsTheEngineAtOnce(t *testing.T) {
	r := newRig(t, func(o *server.Options) { o.Lease = 12 * time.Second })
	r.start()
	h := r.holdApply()
	// The server allows a force-cancel only some time after a cancel, which this engine would obey.
	r.fail(agentproto.RouteHeartbeat, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"directive": "kill"}`) })
	h.Await(h.run, tfe.RunCanceled)
	require.False(t, runnertest.Alive(t, h.enginePID))
}

func TestRefusedStateStaysOnDisk(t *testing.T) {
	r := newRig(t)
	r.fail(agentproto.RoutePutState, refusal(http.StatusRequestEntityTooLarge, "the state is too large"))
	r.start()
	w := r.workspace("refused", quickConfig)
	run := w.Run()
	w.Await(run, tfe.RunErrored)

	kept := filepath.Join(r.config.DataDir, "refused", run+".tfstate")
	require.Contains(t, w.Log(run), `the state is too large (413). Agent "tester" keeps it at `+kept)
	state, err := os.ReadFile(kept)
	require.NoError(t, err)
	require.Equal(t, []string{"terraform_data.quick"}, runnertest.Resources(t, state))
}
