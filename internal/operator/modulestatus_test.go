package operator_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/test/testtools"
)

func runByHand(e *ot.Env, workspaceID string, options tfe.RunCreateOptions) *tfe.Run {
	options.Workspace, options.AutoApply = &tfe.Workspace{ID: workspaceID}, new(true)
	return testtools.Must(e.TFE.Runs.Create(e.T.Context(), options))(e.T)
}

func TestAPersonsRunRepairsAModule(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	s.on("broken")
	m := echoModule(e, s, "one", "managedWorkspace: {}")
	id := m.Await(runs.ReasonRunErrored).Status.WorkspaceID
	s.off("broken")

	// A run of only a part proves nothing of the rest.
	partial := runByHand(e, id, tfe.RunCreateOptions{TargetAddrs: []string{"module.this.terraform_data.thing"}})
	ot.Object[*v1alpha2.Workspace](e, "m").Until(func(w *v1alpha2.Workspace) bool {
		return w.Status.Run.ID == partial.ID && runs.Succeeded(w.Status.Run)
	})
	require.Equal(t, runs.ReasonRunErrored, ot.ReadyCondition(m.Resync()).Reason)
	repair := runByHand(e, id, tfe.RunCreateOptions{})
	require.Equal(t, repair.ID, m.Ready().Status.Run.ID)
	require.Equal(t, "one", configMap(e, "m-module-outputs").Get().Data["text"])

	setText(m, s, "two")
	require.NoError(t, e.TFE.Runs.Discard(t.Context(), m.Await(runs.ReasonAwaitingApproval).Status.Run.ID, tfe.RunDiscardOptions{}))
	m.Await(runs.ReasonRunStopped)
	runByHand(e, id, tfe.RunCreateOptions{})
	m.Ready()
	require.Equal(t, "two", configMap(e, "m-module-outputs").Get().Data["text"])

	destroy := runByHand(e, id, tfe.RunCreateOptions{IsDestroy: new(true)})
	require.Contains(t, m.Message(runs.ReasonDestroyed), destroy.ID)
}

func TestAModuleSaysWhatHoldsItUp(t *testing.T) {
	e, s, ctx := start(t), newSwitches(t), t.Context()
	stalled := func(m *v1alpha2.Module) bool { return reconcile.Holds(m, v1alpha2.ConditionStalled) }
	m := echoModule(e, s, "one", "managedWorkspace: {executionMode: agent, agentPool: {name: idle}}")
	m.Says(`no agent pool "idle"`)
	require.False(t, stalled(m.Get()), "the pool may be about to be made")
	e.Advance(time.Minute)
	require.Equal(t, reconcile.ReasonNotFound, ot.ReadyCondition(m.Until(stalled)).Reason)

	closed := tfe.AgentPoolCreateOptions{Name: new("idle"), OrganizationScoped: new(false)}
	pool := testtools.Must(e.TFE.AgentPools.Create(ctx, ot.Org, closed))(t)
	require.True(t, stalled(m.Await(reconcile.ReasonRejected)))
	testtools.Must(e.TFE.AgentPools.Update(ctx, pool.ID, tfe.AgentPoolUpdateOptions{OrganizationScoped: new(true)}))(t)
	ot.Object[*v1alpha2.Workspace](e, "m").Resync()
	m.Says(`is plan_queued: agent pool "idle" has no agent connected`)

	status := m.Get().Status
	m.Delete()
	ot.Object[*v1alpha2.Workspace](e, "m").Gone()
	require.Equal(t, tfe.RunCanceled, testtools.Must(e.TFE.Runs.Read(ctx, status.Run.ID))(t).Status)

	testtools.Must(e.TFE.Workspaces.Lock(ctx, status.WorkspaceID, tfe.WorkspaceLockOptions{Reason: new("surgery")}))(t)
	m = echoModule(e, s, "one", "managedWorkspace: {}")
	m.Says(`is pending: the workspace is locked by user admin ("surgery")`)
	testtools.Must(e.TFE.Workspaces.Unlock(ctx, status.WorkspaceID))(t)
	m.Says("none of the server's own agents is connected")
}

func TestDriftClearsWhenAnApplyPutsItRight(t *testing.T) {
	e := withAgent(t)
	file := filepath.Join(t.TempDir(), "made")
	m := newModule(e, "m", `
workspace: {name: w}
managedWorkspace: {applyMethod: auto, assessmentsEnabled: true}
module: {source: %q}
variables: [{name: file, value: %q}]`, e.Source(`
variable "file" {}
resource "local_file" "f" {
  filename = var.file
  content  = "x"
}`), file)
	id := m.Ready().Status.WorkspaceID
	drifted := func(m *v1alpha2.Module) bool {
		return meta.IsStatusConditionTrue(m.Status.Conditions, v1alpha2.ConditionDrifted)
	}
	require.NoError(t, os.Remove(file))
	assess := testtools.Must(e.TFE.NewRequest(http.MethodPost, "workspaces/"+id+"/actions/assess", nil))(t)
	require.NoError(t, assess.Do(t.Context(), nil))
	m.Until(drifted)

	m.Patch("spec: {restartedAt: now}")
	require.False(t, drifted(m.Ready()))
	require.FileExists(t, file)
}

func TestAPersonsRunRepairsAStack(t *testing.T) {
	e, switches := withAgent(t), newSwitches(t)
	switches.on("broken")
	deployments := fmt.Sprintf("deployment \"dev\" {\n  inputs = { text = \"one\", switches = %q }\n}\n", switches.dir)
	s := newStack(e, "s", "name: s\napplyMethod: auto\nfiles: %s", inline(t, deployments))
	id := s.Await(runs.ReasonRunErrored).Status.ID
	switches.off("broken")
	api := testtools.Must(testtools.Must(tfeclient.NewPool(e.Options.Server))(t).Get(t.Context(), e.Server.Token))(t)
	testtools.Must(api.CreateStackConfiguration(t.Context(), id, tfeclient.StackReuse, tfeclient.StackDestroy{}))(t)
	s.Ready()
	awaitOutput(e, "s-stack-outputs", "dev.text", "one")
}
