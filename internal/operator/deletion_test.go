package operator_test

import (
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

// deleting returns a Workspace that manages a resource, and whose deletion has been asked for.
func deleting(e *ot.Env, policy string) (ot.Handle[*v1alpha2.Workspace], string) {
	remote, _ := seeded(e, policy, "x")
	w := newWorkspace(e, policy, "name: %s\ndeletionPolicy: %[1]s\nadoptionPolicy: safe\nterraformVariables: [{name: text, value: x}]",
		policy)
	w.Ready()
	w.Delete()
	return w, remote.ID
}

func TestDeletionPolicies(t *testing.T) {
	e := withAgent(t)
	w, id := deleting(e, "retain")
	w.Gone()
	require.Equal(t, 1, remoteWorkspace(e, id).ResourceCount)

	w, id = deleting(e, "force")
	w.Gone()
	require.False(t, workspaceExists(e, id))

	w, id = deleting(e, "soft")
	require.Contains(t, w.Message(reconcile.ReasonNotEmpty), "still manages resources")
	testtools.Must(e.TFE.Runs.Create(t.Context(),
		tfe.RunCreateOptions{Workspace: &tfe.Workspace{ID: id}, IsDestroy: new(true), AutoApply: new(true)}))(t)
	w.Gone()
	require.False(t, workspaceExists(e, id))

	w, id = deleting(e, "destroy")
	status := w.Await(runs.ReasonAwaitingApproval).Status
	require.Equal(t, []any{status.DestroyRunID, &v1alpha2.Changes{Destroy: 1}}, []any{status.Run.ID, status.Run.Changes})
	require.NoError(t, e.TFE.Runs.Discard(t.Context(), status.DestroyRunID, tfe.RunDiscardOptions{}))
	w.Await(runs.ReasonRunStopped)
	require.Equal(t, 1, remoteWorkspace(e, id).ResourceCount)
	w.Patch(`spec: {applyMethod: auto}`)
	w.Gone()
	require.False(t, workspaceExists(e, id))
}

func TestADestroyRunIsFollowedNotDoubled(t *testing.T) {
	e := withAgent(t)
	newWorkspace(e, "w", "name: w")
	m := echoModule(e, newSwitches(t), "one", "deletionPolicy: destroy")
	approve(m)
	id := m.Ready().Status.WorkspaceID
	theirs := testtools.Must(e.TFE.Runs.Create(t.Context(), tfe.RunCreateOptions{Workspace: &tfe.Workspace{ID: id}, IsDestroy: new(true)}))(t)
	m.Delete()
	require.Equal(t, theirs.ID, approve(m).ID)
	m.Gone()
	require.Len(t, remoteRuns(e, id), 2)
}

func TestDeletionWithoutTheToken(t *testing.T) {
	e := start(t)
	kept, doomed := newWorkspace(e, "kept", "name: kept"), newWorkspace(e, "doomed", "name: doomed\ndeletionPolicy: destroy")
	keptID, doomedID := kept.Ready().Status.WorkspaceID, doomed.Ready().Status.WorkspaceID
	secret(e, ot.TokenSecret).Delete()
	doomed.Await(reconcile.ReasonMissingInput)
	kept.Delete()
	doomed.Delete()

	kept.Gone()
	message := ot.ReadyCondition(doomed.Until(func(w *v1alpha2.Workspace) bool {
		return w.DeletionTimestamp != nil && ot.ReadyCondition(w).Reason != ""
	})).Message
	require.Contains(t, message, `spec.token: Secret "tfc-operator" does not exist`)
	require.Contains(t, message, "set spec.deletionPolicy to retain")
	doomed.Patch(`spec: {deletionPolicy: retain}`)
	doomed.Gone()
	require.True(t, workspaceExists(e, keptID) && workspaceExists(e, doomedID))
}

func TestPause(t *testing.T) {
	e := start(t)
	kept, doomed := newWorkspace(e, "kept", "name: kept"), newWorkspace(e, "doomed", "name: doomed\ndeletionPolicy: force")
	kept.Ready()
	id := doomed.Ready().Status.WorkspaceID
	e.Proxy.Reset()
	for _, w := range []ot.Handle[*v1alpha2.Workspace]{kept, doomed} {
		w.Annotate(v1alpha2.AnnotationPaused, "true")
		w.Patch(`spec: {description: unseen}`)
		w.Await(reconcile.ReasonPaused)
		w.Delete()
	}
	kept.Gone()
	require.Contains(t, doomed.Message(reconcile.ReasonPaused), "remove the annotation")
	require.Empty(t, e.Proxy.Writes())

	doomed.Annotate(v1alpha2.AnnotationPaused, "false")
	doomed.Gone()
	require.False(t, workspaceExists(e, id))
}

func TestForegroundDeletion(t *testing.T) {
	e := start(t)
	w := newWorkspace(e, "w", "name: w\ndeletionPolicy: force")
	id := w.Ready().Status.WorkspaceID
	w.Delete(client.PropagationPolicy(metav1.DeletePropagationForeground))
	w.Await(reconcile.ReasonDeleting)
	require.True(t, workspaceExists(e, id))
	// The test stands in for the garbage collector.
	w.Patch(`metadata: {finalizers: [workspace.app.terraform.io/finalizer]}`)
	w.Gone()
	require.False(t, workspaceExists(e, id))
}
