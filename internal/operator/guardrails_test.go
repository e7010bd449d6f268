package operator_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/runs"
)

func TestAFreezeHoldsApprovedPlansAndAModuleGoesOnAfterIt(t *testing.T) {
	e := withAgent(t)
	m := newModule(e, "m", "workspace: {name: m}\nmanagedWorkspace: {}\nmodule: {source: %q}\nvariables: [{name: text, value: bad}]",
		e.Source(echo))
	st := newStack(e, "st", "name: st\nfiles: %s", inline(t, deployment("dev", "bad")))
	first := m.Await(runs.ReasonAwaitingApproval).Status.Run.ID
	plan := st.Await(runs.ReasonAwaitingApproval).Status.Deployments[0].PlanID

	freeze := newPolicySet(e, "s", "name: freeze\nglobal: true\ndeletionPolicy: destroy\nfiles: {main.rego: %q}", noBadText)
	freeze.Ready()
	m.Annotate(v1alpha2.AnnotationApprove, first)
	st.Annotate(v1alpha2.AnnotationApprove, plan)
	require.Contains(t, m.Message(runs.ReasonBlocked), "terraform_data.thing is bad")
	st.Says("terraform_data.thing is bad")
	require.True(t, m.Get().Status.Run.Report.Findings[0].Mandatory)

	freeze.Delete()
	second := m.Await(runs.ReasonAwaitingApproval).Status.Run.ID
	require.NotEqual(t, first, second)
	require.Contains(t, e.PluginSays("discard", "module/m"), second+" (apply) discarded")
	require.Contains(t, m.Message(runs.ReasonRunStopped), second)

	st.Patch("spec: {restartedAt: again}")
	st.Annotate(v1alpha2.AnnotationCancel, st.Await(runs.ReasonAwaitingApproval).Status.Deployments[0].RunID)
	st.Await(runs.ReasonRunStopped)
}
