package fault

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// module is a subject that the operator applies.
type module struct {
	*round
	env              *operatortest.Env
	object           operatortest.Handle[*v1alpha2.Module]
	workspacesBefore int
}

func newModule(r *round) *module {
	m := &module{round: r, env: &operatortest.Env{T: r.t, Kube: r.kube}, workspacesBefore: r.countWorkspaces()}
	m.object = operatortest.Object[*v1alpha2.Module](m.env, r.name)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			var object v1alpha2.Module
			err := r.kube.Get(context.Background(), client.ObjectKey{Name: r.name}, &object)
			r.t.Logf("the Module: %v %v", operatortest.ReadyCondition(&object), err)
		}
	})
	return m
}

func (m *module) create(small bool) {
	size := resources
	if small {
		size = 1
	}
	source := filepath.Dir(writeFile(m.t, "main.tf", fmt.Appendf(nil, configuration, m.name, m.ledger, "module.this.")))
	operatortest.Create[*v1alpha2.Module](m.env, m.name, `
workspace: {name: %s}
managedWorkspace: {applyMethod: auto, environmentVariables: [{name: TFE_PARALLELISM, value: "%d"}]}
module: {source: %q}
variables: [{name: size, value: "%d"}]
retry: {limit: 5, backoffSeconds: 1}`, m.name, m.parallelism, source, size)
}

func (m *module) grow() { m.object.Patch(`spec: {variables: [{name: size, value: "%d"}]}`, resources) }

func (m *module) done() bool {
	ready := operatortest.ReadyCondition(m.object.Get())
	if ready.Reason == runs.ReasonRunErrored || ready.Reason == runs.ReasonRunStopped {
		m.noteRestart(ready.Message)
		m.object.Patch(`spec: {restartedAt: "%s"}`, time.Now().Format(time.RFC3339Nano))
	}
	return ready.Reason == reconcile.ReasonSucceeded
}

func (m *module) workspaces() []string {
	workspace, err := m.api.Workspaces.Read(m.t.Context(), operatortest.Org, m.name)
	require.NoError(m.t, err)
	assert.Equal(m.t, m.workspacesBefore+1, m.countWorkspaces(), "the Module has made one workspace")
	assert.Equal(m.t, workspace.ID, m.object.Get().Status.WorkspaceID)
	return []string{workspace.ID}
}

func (m *module) remove() {
	m.object.Delete()
	m.object.Gone()
}
