package operator_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

const otherModule = `resource "terraform_data" "other" {}`

func managedEcho(source, deletionPolicy string) string {
	return fmt.Sprintf(`
workspace: {name: w}
managedWorkspace: {applyMethod: auto}
module: {source: %q}
deletionPolicy: %s
variables: [{name: text, value: one}]
outputs: [{name: text}]`, source, deletionPolicy)
}

func TestASecondModuleLeavesTheWorkspaceAlone(t *testing.T) {
	bothServers(t, func(t *testing.T, e *ot.Env) {
		neighbour := e.Beside(e.Cluster, e.Namespace+"-2")
		e.Options.Namespaces = []string{e.Namespace, neighbour.Namespace}
		e.StartOperator()
		e.StartAgent()
		source, other := e.Source(echo), e.Source(otherModule)
		net := newModule(e, "net", "%s", managedEcho(source, "retain"))
		id := net.Ready().Status.WorkspaceID

		app := newModule(e, "app", "workspace: {name: w}\nmodule: {source: %q}\ndeletionPolicy: destroy", other)
		forced := newModule(neighbour, "forced",
			"workspace: {name: w}\nmanagedWorkspace: {adoptionPolicy: force}\nmodule: {source: %q}\ndeletionPolicy: destroy", other)
		for _, m := range []ot.Handle[*v1alpha2.Module]{app, forced} {
			require.Contains(t, m.Message(reconcile.ReasonNameTaken), "Module "+e.Namespace+`/net already manages workspace "w"`)
			require.True(t, reconcile.Holds(m.Get(), v1alpha2.ConditionStalled))
		}
		forced.Delete()
		forced.Gone()

		// What is retained is not the next one's to destroy.
		net.Delete()
		app.Says("holds what Module " + e.Namespace + "/net has left")
		require.Len(t, remoteRuns(e, id), 1)
		require.Len(t, remoteVariables(e, id), 1)

		ot.Object[*v1alpha2.Workspace](e, "net").Gone()
		net = newModule(e, "net", "%s", managedEcho(source, "retain"))
		require.Equal(t, &v1alpha2.Changes{}, net.Ready().Status.Run.Changes)
		require.Equal(t, "one", configMap(e, "net-module-outputs").Get().Data["text"])
	})
}

func TestOfTwoModulesMadeAtOnceOneGetsTheWorkspace(t *testing.T) {
	e := prepare(t)
	const spec = "workspace: {name: w}\nmanagedWorkspace: {}\nmodule: {source: %q}\nvariables: [{name: text, value: x}]"
	modules := []ot.Handle[*v1alpha2.Module]{newModule(e, "a", spec, e.Source(echo)), newModule(e, "b", spec, e.Source(echo))}
	e.StartOperator()
	loser := -1
	e.Eventually(func(c *assert.CollectT) {
		loser = slices.IndexFunc(modules, func(m ot.Handle[*v1alpha2.Module]) bool { return m.Get().Status.AwaitedID != "" })
		assert.NotEqual(c, -1, loser)
	})
	ot.Object[*v1alpha2.Workspace](e, modules[loser].Name).Gone()
	require.Len(t, remoteRuns(e, modules[1-loser].Await(runs.ReasonRunning).Status.WorkspaceID), 1)
}

func TestARenamedModuleKeepsItsResources(t *testing.T) {
	bothServers(t, func(t *testing.T, e *ot.Env) {
		e.Options.DeletionDelay = time.Hour
		e.StartOperator()
		e.StartAgent()
		spec := managedEcho(e.Source(echo), "destroy")
		first := newModule(e, "first", "%s", spec)
		id := first.Ready().Status.WorkspaceID
		state := remoteWorkspace(e, id).CurrentStateVersion.ID

		// The old object is pruned before the new one is applied.
		first.Delete()
		first.Await(reconcile.ReasonDeleting)
		second := newModule(e, "second", "%s", spec)
		second.Await(reconcile.ReasonNameTaken)
		e.Advance(2 * time.Hour)
		first.Annotate("test", "the time is up")
		require.Equal(t, id, second.Ready().Status.WorkspaceID)
		first.Gone()

		// And after it, with the module in a new place.
		third := newModule(e, "third", "%s", managedEcho(e.Source(echo), "destroy"))
		third.Await(reconcile.ReasonNameTaken)
		second.Delete()
		require.Equal(t, id, third.Ready().Status.WorkspaceID)
		require.Equal(t, "one", configMap(e, "third-module-outputs").Get().Data["text"])

		// A managed Workspace object that is deleted under its Module comes back.
		managed := ot.Object[*v1alpha2.Workspace](e, "third")
		before := managed.Get().UID
		managed.Delete()
		managed.Until(func(w *v1alpha2.Workspace) bool { return w.UID != before && w.Status.WorkspaceID == id })
		require.Equal(t, state, remoteWorkspace(e, id).CurrentStateVersion.ID)

		third.Delete()
		managed.Gone()
		require.False(t, workspaceExists(e, id))
	})
}

// An earlier release recorded no owners, and let two Modules run in one workspace.
func TestModulesThatAlreadyShareAWorkspace(t *testing.T) {
	e := prepare(t)
	e.StartAgent()
	unrecorded := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/claims/") {
			http.NotFound(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	}
	e.Proxy.Intercept(unrecorded)
	stop := e.StartOperator()
	newWorkspace(e, "w", "name: w\napplyMethod: auto")
	const spec = "workspace: {name: w}\nmodule: {source: %q}\ndeletionPolicy: destroy"
	older := newModule(e, "older", spec, e.Source(otherModule))
	was := older.Ready().Status
	newer := newModule(e, "newer", spec, e.Source(`resource "terraform_data" "newer" {}`))
	takeOver(newer)
	run := newer.Ready().Status.Run.ID
	stop()
	newer.Patch("metadata: {annotations: null}")
	older.Patch("metadata: {annotations: null}")
	older.PatchStatus("status: {workspaceID: %s, awaitedID: null}", was.WorkspaceID)

	// The state holds the newer one's resources, whichever of them is reconciled first.
	e.Proxy.Intercept(nil)
	newer.Annotate(v1alpha2.AnnotationPaused, "true")
	older.Patch("spec: {restartedAt: now}")
	e.StartOperator()
	older.Says("/newer already manages")
	older.Delete()
	older.Gone()
	newer.Annotate(v1alpha2.AnnotationPaused, "false")
	require.Equal(t, run, newer.Resync().Status.Run.ID)
	require.Len(t, remoteRuns(e, was.WorkspaceID), 2)
	require.Equal(t, 1, remoteWorkspace(e, was.WorkspaceID).ResourceCount)
}

func TestWhatIsInUseIsNotDestroyed(t *testing.T) {
	e := withAgent(t)
	set := newVariableSet(e, "set", "name: set\nglobal: true\ndeletionPolicy: destroy\nterraformVariables: [{name: text, value: one}]")
	set.Ready()
	w := newWorkspace(e, "w", "name: w\napplyMethod: auto\ndeletionPolicy: force")
	m := newModule(e, "m",
		"workspace: {name: w}\nmodule: {source: %q}\ndeletionPolicy: destroy\nvariables: [{name: text}]\noutputs: [{name: text}]",
		e.Source(echo))
	id := m.Ready().Status.WorkspaceID
	const byRef = "[{name: text, valueFrom: {moduleOutputRef: {name: m, output: text}}}]"
	module := newModule(e, "user", "workspace: {name: user}\nmanagedWorkspace: {}\nmodule: {source: %q}\nvariables: %s",
		e.Source(echo), byRef)
	workspace := newWorkspace(e, "reader",
		"name: reader\nterraformVariables: [{name: a, valueFrom: {configMapKeyRef: {name: w-outputs, key: text}}}]")
	shared := newVariableSet(e, "shared", "name: shared\nglobal: true\ndeletionPolicy: destroy\nterraformVariables: %s",
		strings.Replace(byRef, "name: text", "name: passed", 1))
	stack := newStack(e, "stack", "name: stack\nfilesFrom: {configMap: m-module-outputs}")
	waiting := module.Await(runs.ReasonAwaitingApproval).Status.Run.ID

	set.Delete()
	w.Delete()
	require.Contains(t, set.Message(reconcile.ReasonInUse), `workspace "w"`)
	require.Contains(t, w.Message(reconcile.ReasonInUse), "/m still runs in this workspace")
	// Nor is it handed to a Module that would replace it.
	rival := newModule(e, "rival", "workspace: {name: w}\nmodule: {source: %q}", e.Source(otherModule))
	rival.Await(reconcile.ReasonNameTaken)
	m.Delete()
	require.Contains(t, m.Message(reconcile.ReasonInUse), `used by Module "user", Workspace "reader", VariableSet "shared", Stack "stack"`)
	rival.Delete()
	require.Equal(t, runs.ReasonAwaitingApproval, ot.ReadyCondition(module.Resync()).Reason, "a consumer goes on meanwhile")
	module.Delete()
	stack.Delete()
	ot.Object[*v1alpha2.Workspace](e, "user").Gone()
	// This set reaches the producer's workspace, and does not wait for that in turn.
	shared.Delete()
	m.Says(`used by Workspace "reader".`)
	require.Equal(t, 1, remoteWorkspace(e, id).ResourceCount)
	require.Equal(t, tfe.RunDiscarded, testtools.Must(e.TFE.Runs.Read(t.Context(), waiting))(t).Status)

	workspace.Patch("spec: {terraformVariables: null}")
	w.Gone()
	set.Gone()
	require.False(t, m.Exists() || workspaceExists(e, id))
}

func TestALateSuccessorStopsADestroyThatWaits(t *testing.T) {
	e := withAgent(t)
	spec := strings.Replace(managedEcho(e.Source(echo), "destroy"), "applyMethod: auto", "applyMethod: manual", 1)
	old := newModule(e, "old", "%s", spec)
	approve(old)
	id := old.Ready().Status.WorkspaceID
	old.Delete()
	destroy := old.Await(runs.ReasonAwaitingApproval).Status.DestroyRunID

	require.Equal(t, &v1alpha2.Changes{}, newModule(e, "new", "%s", spec).Ready().Status.Run.Changes)
	old.Gone()
	require.Equal(t, tfe.RunDiscarded, testtools.Must(e.TFE.Runs.Read(t.Context(), destroy))(t).Status)
	require.Equal(t, 1, remoteWorkspace(e, id).ResourceCount)
}
