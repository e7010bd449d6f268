package operator_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/test/testtools"
)

var ticketPattern = regexp.MustCompile(v1alpha2.AnnotationTakeOver + `=(\w+)`)

// takeOver follows the advice of an object that has stalled on another's remote object.
func takeOver[T reconcile.Object](h ot.Handle[T]) {
	h.Says(v1alpha2.AnnotationTakeOver)
	h.Annotate(v1alpha2.AnnotationTakeOver, ticketPattern.FindStringSubmatch(ot.ReadyCondition(h.Get()).Message)[1])
}

// restore makes a copy of an object as a restore from a backup does: with a new UID, no owner references and no status.
func restore(e *ot.Env, obj reconcile.Object) {
	restored := obj.DeepCopyObject().(reconcile.Object)
	restored.SetResourceVersion("")
	restored.SetUID("")
	restored.SetOwnerReferences(nil)
	restored.SetManagedFields(nil)
	require.NoError(e.T, e.Kube.Create(e.T.Context(), restored))
}

// oneOwner takes a kind through the same manifest in two clusters, a rename and a take-over.
func oneOwner[T reconcile.Object](t *testing.T, home, away *ot.Env, spec string, idOf func(T) string) {
	const harsh = "\nadoptionPolicy: force"
	// A Stack whose files make no sense fails, but only after it has been claimed.
	owns := func(h ot.Handle[T]) string { return idOf(h.Until(func(obj T) bool { return idOf(obj) != "" })) }
	first := ot.Create[T](home, "first", "%s", spec)
	id := owns(first)

	twin := ot.Create[T](away, "first", "%s", spec+harsh)
	require.Regexp(t, `/first in cluster \S+ already manages`, twin.Message(reconcile.ReasonNameTaken))
	require.True(t, reconcile.Holds(twin.Get(), v1alpha2.ConditionStalled))
	twin.Delete()
	twin.Gone()
	require.Equal(t, id, idOf(first.Resync()))

	renamed := ot.Create[T](home, "renamed", "%s", spec)
	renamed.Says("/first already manages")
	first.Delete()
	first.Gone()
	require.Equal(t, id, owns(renamed))

	moved := ot.Create[T](away, "moved", "%s", spec)
	takeOver(moved)
	require.Equal(t, id, owns(moved))
	require.Empty(t, idOf(renamed.Resync()))
	renamed.Delete()
	renamed.Gone()
	require.Equal(t, id, idOf(moved.Resync()))
}

func TestEveryRemoteObjectHasOneOwner(t *testing.T) {
	t.Parallel()
	second := ot.BareCluster(t)
	require.NoError(t, crds.Install(t.Context(), second.Config))
	for _, server := range []string{"loam", "public API"} {
		t.Run(server, func(t *testing.T) {
			home := prepare(t)
			if server != "loam" {
				home.Proxy.HideLoam()
			}
			away := home.Beside(second, home.Namespace)
			home.StartOperator()
			away.StartOperator()

			oneOwner(t, home, away, "name: x\ndeletionPolicy: force", func(w *v1alpha2.Workspace) string { return w.Status.WorkspaceID })
			oneOwner(t, home, away, "name: x\ndeletionPolicy: soft", func(p *v1alpha2.Project) string { return p.Status.ID })
			oneOwner(t, home, away, "name: x\ndescription: Ours\ndeletionPolicy: destroy",
				func(s *v1alpha1.VariableSet) string { return s.Status.ID })
			oneOwner(t, home, away, "name: x\nfiles: {a.rego: package a}\ndeletionPolicy: destroy",
				func(s *v1alpha1.PolicySet) string { return s.Status.ID })
			if server == "loam" {
				oneOwner(t, home, away, "name: x\nfiles: {a: b}\ndeletionPolicy: force", func(s *v1alpha1.Stack) string { return s.Status.ID })
				oneOwner(t, home, away, "name: x\ndeletionPolicy: destroy", func(p *v1alpha2.AgentPool) string { return p.Status.AgentPoolID })
				tokensOfAnotherCluster(t, home, away)
				aModuleMovesBetweenClusters(t, home, away)
			}
		})
	}
}

func TestAnOwnerIsFoundByAShortenedName(t *testing.T) {
	e := start(t)
	first := newProject(e, strings.Repeat("long", 30), "name: shared")
	first.Ready()
	newProject(e, "second", "name: shared\nadoptionPolicy: force").Says("already manages")
}

func tokensOfAnotherCluster(t *testing.T, home, away *ot.Env) {
	const spec = "agentPool: {name: shared}\nsecretName: tokens\ndeletionPolicy: destroy\nagentTokens: [{name: vm}]"
	pool := ot.Create[*v1alpha2.AgentPool](home, "shared", "name: shared\ndeletionPolicy: destroy")
	id := pool.Ready().Status.AgentPoolID
	old := ot.Create[*v1alpha2.AgentToken](away, "old", spec)
	token := old.Ready().Status.AgentTokens[0].ID
	pool.Patch("spec: {adoptionPolicy: never}")
	pool.Ready()

	renamed := ot.Create[*v1alpha2.AgentToken](away, "renamed", spec)
	renamed.Await(reconcile.ReasonNotOwned)
	old.Delete()
	require.Equal(t, token, renamed.Ready().Status.AgentTokens[0].ID)
	require.Len(t, testtools.Must(home.TFE.AgentTokens.List(t.Context(), id))(t).Items, 1)

	pool.Delete()
	require.Contains(t, pool.Message(reconcile.ReasonInUse), "/renamed in cluster")
	renamed.Delete()
	pool.Gone()
}

func aModuleMovesBetweenClusters(t *testing.T, home, away *ot.Env) {
	home.StartAgent()
	spec := managedEcho(home.Source(echo), "destroy")
	old := newModule(home, "m", "%s", spec)
	id := old.Ready().Status.WorkspaceID
	state := remoteWorkspace(home, id).CurrentStateVersion.ID

	moved := newModule(away, "m", "%s", spec)
	moved.Says("/m in cluster")
	old.Delete()
	require.Equal(t, id, moved.Ready().Status.WorkspaceID)
	old.Gone()
	ot.Object[*v1alpha2.Workspace](home, "m").Gone()

	// The backup is restored while the original still lives. Only one of them goes on.
	restore(home, ot.Object[*v1alpha2.Workspace](away, "m").Get())
	restore(home, moved.Get())
	require.Equal(t, id, old.Ready().Status.WorkspaceID)
	moved.Says("/m in cluster")
	moved.Delete()
	ot.Object[*v1alpha2.Workspace](away, "m").Gone()
	require.Equal(t, state, remoteWorkspace(home, id).CurrentStateVersion.ID)
}
