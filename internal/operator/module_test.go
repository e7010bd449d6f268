package operator_test

import (
	"fmt"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

// echoModule runs echo in the remote workspace "w", with its values inline.
func echoModule(e *ot.Env, s switches, text, more string) ot.Handle[*v1alpha2.Module] {
	return newModule(e, "m", `
workspace: {name: w}
module: {source: %q}
variables: [{name: text, value: %s}, {name: switches, value: %q}]
outputs: [{name: text}]
%s`, e.Source(echo), text, s.dir, more)
}

func setText(m ot.Handle[*v1alpha2.Module], s switches, text string) {
	m.Patch(`spec: {variables: [{name: text, value: %s}, {name: switches, value: %q}]}`, text, s.dir)
}

func approve(m ot.Handle[*v1alpha2.Module]) *v1alpha2.RunStatus {
	run := m.Await(runs.ReasonAwaitingApproval).Status.Run
	m.Annotate(v1alpha2.AnnotationApprove, run.ID)
	return run
}

func TestModuleLifecycle(t *testing.T) {
	bothServers(t, func(t *testing.T, e *ot.Env) {
		e.StartOperator()
		e.StartAgent()
		m := newModule(e, "m", `
workspace: {name: w}
module: {source: %q}
destroyOnDeletion: true
variables: [{name: text}]
outputs: [{name: text}, {name: typed}, {name: secret, sensitive: true}]`, e.Source(echo))
		w := newWorkspace(e, "w", `
name: w
applyMethod: auto
deletionPolicy: soft
workingDirectory: some/where
terraformVariables: [{name: text, valueFrom: {secretKeyRef: {name: in, key: text}}}]`)
		m.Says(`/w: spec.terraformVariables[0] (text): Secret "in" does not exist`)
		e.SetSecret("in", "text", "one")

		status := m.Ready().Status
		require.Equal(t, &v1alpha2.Changes{Add: 1}, status.Run.Changes)
		require.Equal(t, status.Run.ID, status.Output.RunID)
		plain, sensitive := configMap(e, "m-module-outputs"), secret(e, "m-module-outputs")
		require.Equal(t, map[string]string{"text": "one", "typed": `{"big":123456789012,"list":[true,"${x}"]}`}, plain.Get().Data)
		require.Equal(t, map[string][]byte{"secret": []byte("hidden-one")}, sensitive.Get().Data)
		require.Equal(t, status.WorkspaceID, plain.Get().Labels["workspaceID"])
		require.True(t, metav1.IsControlledBy(sensitive.Get(), m.Get()))
		awaitOutput(e, "w-outputs", "text", "one")

		sensitive.Delete()
		require.Equal(t, "hidden-one", string(sensitive.Until(func(*corev1.Secret) bool { return true }).Data["secret"]))

		// The run must not overtake the variable.
		e.SetSecret("in", "text", "two")
		m.Patch(`spec: {restartedAt: now}`)
		require.NotContains(t, fmt.Sprint(m.Ready().Status, w.Get().Status, events(e), e.Log), "hidden-")
		require.Equal(t, "two", plain.Get().Data["text"])
		require.Len(t, remoteRuns(e, status.WorkspaceID), 2)

		// A soft delete succeeds only if the Module's destroy run came first.
		w.Delete()
		m.Delete()
		m.Gone()
		w.Gone()
		require.False(t, workspaceExists(e, status.WorkspaceID))
	})
}

func TestApproval(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	w := newWorkspace(e, "w", "name: w")
	m := echoModule(e, s, "one", "deletionPolicy: destroy")
	message := m.Message(runs.ReasonAwaitingApproval)
	first := m.Get().Status.Run
	require.Equal(t, "Run "+first.ID+
		" waits for approval: 1 to add, 0 to change, 0 to destroy. To apply it, set the annotation loam.dev/approve="+first.ID, message)

	// A change discards the plan, and an approval of that plan does not carry over to the next.
	setText(m, s, "two")
	second := m.Await(runs.ReasonAwaitingApproval).Status.Run
	require.Equal(t, tfe.RunDiscarded, testtools.Must(e.TFE.Runs.Read(t.Context(), first.ID))(t).Status)
	m.Annotate(v1alpha2.AnnotationApprove, first.ID)
	require.True(t, m.Resync().Status.Run.AwaitingApproval)
	require.False(t, configMap(e, "m-module-outputs").Exists())

	// The Workspace shows the same run, and can approve it too.
	w.Until(func(w *v1alpha2.Workspace) bool { return w.Status.Run.ID == second.ID && w.Status.Run.AwaitingApproval })
	w.Annotate(v1alpha2.AnnotationApprove, second.ID)
	id := m.Ready().Status.WorkspaceID
	awaitOutput(e, "m-module-outputs", "text", "two")

	m.Delete()
	require.Equal(t, &v1alpha2.Changes{Destroy: 1}, approve(m).Changes)
	m.Gone()
	require.Zero(t, remoteWorkspace(e, id).ResourceCount)
}

func TestAnApplyIsNeverInterrupted(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	s.on("hold")
	newWorkspace(e, "w", "name: w\napplyMethod: auto")
	m := echoModule(e, s, "one", "deletionPolicy: destroy")
	status := m.Until(func(m *v1alpha2.Module) bool { return m.Status.Run != nil && m.Status.Run.Status == "applying" }).Status

	setText(m, s, "two")
	m.Await(runs.ReasonRunning)
	m.Delete()
	m.Until(func(m *v1alpha2.Module) bool {
		return m.DeletionTimestamp != nil && ot.ReadyCondition(m).Reason == runs.ReasonRunning
	})
	require.Len(t, remoteRuns(e, status.WorkspaceID), 1)

	s.off("hold")
	m.Gone()
	all := remoteRuns(e, status.WorkspaceID)
	require.Equal(t, []any{2, true, tfe.RunApplied, tfe.RunApplied}, []any{len(all), all[0].IsDestroy, all[0].Status, all[1].Status})
	require.Zero(t, remoteWorkspace(e, status.WorkspaceID).ResourceCount)
}

func TestAFailedRunSaysWhy(t *testing.T) {
	bothServers(t, func(t *testing.T, e *ot.Env) {
		e.StartOperator()
		e.StartAgent()
		w := newWorkspace(e, "w", "name: w\napplyMethod: auto")
		m := newModule(e, "m", "workspace: {id: %s}\nmodule: {source: %q}\ndeletionPolicy: destroy",
			w.Ready().Status.WorkspaceID, e.Source(`resource "x" {`))
		require.Contains(t, m.Message(runs.ReasonRunErrored), "Unclosed configuration block")
		require.True(t, reconcile.Holds(m.Get(), v1alpha2.ConditionStalled))
		require.True(t, reconcile.Holds(w.Resync(), v1alpha2.ConditionReady))

		// It made nothing, so its deletion does not hang on a configuration that cannot run.
		m.Delete()
		m.Gone()
	})
}

func TestRetries(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	s.on("broken")
	newWorkspace(e, "w", "name: w\napplyMethod: auto")
	m := echoModule(e, s, "one", "retry: {limit: 2, backoffSeconds: 600}")
	scheduled := func(retries int32) v1alpha2.ModuleStatus {
		return m.Until(func(m *v1alpha2.Module) bool {
			return ot.ReadyCondition(m).Reason == runs.ReasonRetryScheduled && m.Status.Retries == retries
		}).Status
	}
	advance := func(d time.Duration) *v1alpha2.Module {
		e.Advance(d)
		return m.Resync()
	}
	id := scheduled(0).WorkspaceID
	require.Zero(t, advance(5*time.Minute).Status.Retries)
	advance(5 * time.Minute)
	scheduled(1)
	require.EqualValues(t, 1, advance(15*time.Minute).Status.Retries, "the backoff doubles")
	advance(5 * time.Minute)
	require.Contains(t, m.Message(runs.ReasonRunErrored), "the-switch-is-broken")
	require.EqualValues(t, 2, advance(time.Hour).Status.Retries)
	require.Len(t, remoteRuns(e, id), 3)

	m.Patch(`spec: {restartedAt: now}`)
	scheduled(0)
	s.off("broken")
	advance(10 * time.Minute)
	require.EqualValues(t, 1, m.Ready().Status.Retries)
}

func TestAFailedDestroyBlocksDeletion(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	newWorkspace(e, "w", "name: w\napplyMethod: auto")
	m := echoModule(e, s, "one", "deletionPolicy: destroy")
	id := m.Ready().Status.WorkspaceID
	s.on("broken")
	m.Delete()
	require.Contains(t, m.Message(runs.ReasonRunErrored), "change spec.restartedAt. Deletion waits")
	require.Equal(t, 1, remoteWorkspace(e, id).ResourceCount)

	// The mended spec is uploaded for the next attempt.
	setText(m, newSwitches(t), "one")
	m.Gone()
	require.Zero(t, remoteWorkspace(e, id).ResourceCount)
	require.Len(t, remoteRuns(e, id), 3)
}

func TestOutputsOfAFailedApplyAreNotPublished(t *testing.T) {
	e := withAgent(t)
	m := newModule(e, "m", `
workspace: {name: w}
managedWorkspace: {applyMethod: auto}
module: {source: %q}
variables: [{name: status, value: "0"}]
outputs: [{name: status}]`, e.Source(`
variable "status" {}
resource "terraform_data" "thing" {
  triggers_replace = var.status
  provisioner "local-exec" { command = "exit ${var.status}" }
}
output "status" { value = var.status }`))
	published := m.Ready().Status.Outputs
	m.Patch(`spec: {variables: [{name: status, value: "1"}]}`)
	id := m.Await(runs.ReasonRunErrored).Status.WorkspaceID
	require.NotEqual(t, published.StateVersionID, remoteWorkspace(e, id).CurrentStateVersion.ID)

	configMap(e, "m-module-outputs").Delete()
	awaitOutput(e, "m-module-outputs", "status", "0")
}

func TestAManagedWorkspaceIsNeverAnothers(t *testing.T) {
	e := start(t)
	theirs := testtools.Must(e.TFE.Workspaces.Create(t.Context(), ot.Org, tfe.WorkspaceCreateOptions{Name: new("w")}))(t)
	m := echoModule(e, newSwitches(t), "one", "managedWorkspace: {}\ndeletionPolicy: destroy")
	m.Says(`already has workspace "w"`)
	m.Delete()
	ot.Object[*v1alpha2.Workspace](e, "m").Gone()
	require.Empty(t, remoteRuns(e, theirs.ID))
	require.Nil(t, remoteWorkspace(e, theirs.ID).CurrentConfigurationVersion)
}

func TestOutputsName(t *testing.T) {
	e := withAgent(t)
	require.NoError(t, e.Kube.Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "taken"}, Data: map[string]string{"text": "theirs"},
	}))
	seeded(e, "w", "ours")
	w := newWorkspace(e, "w", "name: w\nadoptionPolicy: force\noutputsName: taken")
	require.Contains(t, w.Message(reconcile.ReasonNotOwned), `ConfigMap "taken" exists and belongs to something else`)
	require.False(t, secret(e, "taken").Exists())

	w.Patch(`spec: {outputsName: first}`)
	awaitOutput(e, "first", "text", "ours")
	w.Patch(`spec: {outputsName: second}`)
	w.Ready()
	require.Equal(t, "ours", configMap(e, "second").Get().Data["text"])
	require.False(t, configMap(e, "first").Exists() || secret(e, "first").Exists())
	require.Equal(t, "theirs", configMap(e, "taken").Get().Data["text"])
}

func TestModulesThatOwnTheirWorkspacesAndFeedEachOther(t *testing.T) {
	e := withAgent(t)
	consumer := newModule(e, "consumer", `
workspace: {name: consumer}
managedWorkspace: {applyMethod: auto}
deletionPolicy: destroy
module: {source: %q}
variables:
  - {name: typed, valueFrom: {moduleOutputRef: {name: producer, output: typed}}}
  - {name: secret, valueFrom: {moduleOutputRef: {name: producer, output: secret}}}
outputs: [{name: seen}]`, e.Source(`
variable "typed" {}
variable "secret" {}
resource "terraform_data" "thing" {}
output "seen" { value = "${var.typed.big + 1} ${var.typed.list[1]} ${nonsensitive(upper(var.secret))}" }`))
	consumer.Says(`waiting for Module "producer"`)

	producer := newModule(e, "producer", `
workspace: {name: producer}
managedWorkspace: {applyMethod: auto, tags: [base]}
deletionPolicy: destroy
module: {source: %q}
variables: [{name: text, value: one}]
outputs: [{name: typed}, {name: secret, sensitive: true}]`, e.Source(echo))
	awaitOutput(e, "consumer-module-outputs", "seen", "123456789013 ${x} HIDDEN-ONE")
	producerID, consumerID := producer.Ready().Status.WorkspaceID, consumer.Ready().Status.WorkspaceID
	require.Equal(t, []string{"base"}, remoteWorkspace(e, producerID).TagNames)
	require.True(t, remoteVariables(e, consumerID)["terraform/secret"].Sensitive)

	producer.Patch(`spec: {variables: [{name: text, value: two}]}`)
	awaitOutput(e, "consumer-module-outputs", "seen", "123456789013 ${x} HIDDEN-TWO")
	consumer.Ready()
	require.Len(t, remoteRuns(e, consumerID), 2)

	consumer.Annotate(v1alpha2.AnnotationPaused, "true")
	producer.Delete()
	consumer.Delete()
	require.Contains(t, producer.Message(reconcile.ReasonDependency), `Waiting for Module "consumer"`)
	consumer.Annotate(v1alpha2.AnnotationPaused, "false")
	for _, name := range []string{"consumer", "producer"} {
		ot.Object[*v1alpha2.Workspace](e, name).Gone()
	}
	require.False(t, workspaceExists(e, producerID) || workspaceExists(e, consumerID))
}
