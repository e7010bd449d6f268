package operator_test

import (
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

func requestRun(w ot.Handle[*v1alpha2.Workspace], runType string) {
	w.Patch(`metadata: {annotations: {%s: "true", %s: %s}}`, v1alpha2.AnnotationRunNew, v1alpha2.AnnotationRunType, runType)
}

func TestRunAnnotations(t *testing.T) {
	e := withAgent(t)
	w := newWorkspace(e, "w", "name: w\nterraformVariables: [{name: text, value: one}]")
	id := w.Ready().Status.WorkspaceID
	requestRun(w, "destroy")
	require.Contains(t, w.Message(reconcile.ReasonInvalidSpec), "it takes plan, apply or refresh")
	requestRun(w, "apply")
	awaitEvent(e, "RunRefused", "configuration")
	applyEcho(e, id)

	w.Patch(`spec: {terraformVariables: [{name: text, value: two}]}`)
	w.Annotate(v1alpha2.AnnotationRunTerraformVersion, "1.11.5")
	requestRun(w, "null")
	object := w.Until(func(w *v1alpha2.Workspace) bool {
		return w.Status.Plan != nil && w.Status.Plan.Status == "planned_and_finished"
	})
	require.Equal(t, "false", object.Annotations[v1alpha2.AnnotationRunNew])
	require.Equal(t, "1.11.5", object.Status.Plan.TerraformVersion)
	require.Equal(t, &v1alpha2.Changes{Add: 1, Destroy: 1}, object.Status.Plan.Changes)
	require.Regexp(t, `(?s)\(plan only\).*Plan: 1 to replace\.`, e.PluginSays("plan", "workspace/w", "--preview"))

	requestRun(w, "apply")
	run := w.Await(runs.ReasonAwaitingApproval).Status.OwnRun
	w.Annotate(v1alpha2.AnnotationApprove, run.ID)
	require.Equal(t, run.ID, w.Ready().Status.Run.OutputRunID)
	require.Equal(t, "two", configMap(e, "w-outputs").Get().Data["text"])

	requestRun(w, "refresh")
	refresh := w.Until(func(w *v1alpha2.Workspace) bool { return w.Status.Run.ID != run.ID }).Status.Run
	require.True(t, testtools.Must(e.TFE.Runs.Read(t.Context(), refresh.ID))(t).RefreshOnly)
}

func TestRunOnChange(t *testing.T) {
	e, s := withAgent(t), newSwitches(t)
	e.SetSecret("in", "text", "one")
	w := newWorkspace(e, "w", `
name: w
applyMethod: auto
runOnChange: true
retry: {limit: 1, backoffSeconds: 600}
terraformVariables: [{name: text, valueFrom: {secretKeyRef: {name: in, key: text}}}, {name: switches, value: %q}]`, s.dir)
	id := w.Ready().Status.WorkspaceID
	applyEcho(e, id)

	e.SetSecret("in", "text", "two")
	awaitOutput(e, "w-outputs", "text", "two")

	// None of these changes a value.
	e.SetSecret("in", "other", "x")
	w.Patch(`spec: {description: new}`)
	team := testtools.Must(e.TFE.Teams.Create(t.Context(), ot.Org, tfe.TeamCreateOptions{
		Name: new("rotated"), OrganizationAccess: &tfe.OrganizationAccessOptions{ManageWorkspaces: new(true)},
	}))(t)
	e.SetSecret(ot.TokenSecret, "token", testtools.Must(e.TFE.TeamTokens.Create(t.Context(), team.ID))(t).Token)
	require.True(t, reconcile.Holds(w.Resync(), v1alpha2.ConditionReady))
	require.Len(t, remoteRuns(e, id), 2)

	s.on("broken")
	e.SetSecret("in", "text", "three")
	w.Await(runs.ReasonRetryScheduled)
	s.off("broken")
	e.Advance(10 * time.Minute)
	w.Resync()
	require.EqualValues(t, 1, w.Ready().Status.Retries)
	require.Equal(t, "three", configMap(e, "w-outputs").Get().Data["text"])
	require.Len(t, remoteRuns(e, id), 4)
}

func TestOnlyUnattendedRunsOfOthersAreRetried(t *testing.T) {
	e, s, ctx := withAgent(t), newSwitches(t), t.Context()
	s.on("broken")
	w := newWorkspace(e, "w", `
name: w
applyMethod: auto
retry: {limit: 1, backoffSeconds: 600}
terraformVariables: [{name: text, value: one}, {name: switches, value: %q}]`, s.dir)
	id := w.Ready().Status.WorkspaceID

	// An upload that queues its own run is what a push comes to.
	cv := testtools.Must(e.TFE.ConfigurationVersions.Create(ctx, id, tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(true)}))(t)
	require.NoError(t, e.TFE.ConfigurationVersions.Upload(ctx, cv.UploadURL, e.Source(echo)))
	w.Await(runs.ReasonRetryScheduled)
	e.Advance(10 * time.Minute)
	w.Resync()
	w.Await(runs.ReasonRunErrored)

	byHand := testtools.Must(e.TFE.Runs.Create(ctx, tfe.RunCreateOptions{Workspace: &tfe.Workspace{ID: id}}))(t)
	w.Until(func(w *v1alpha2.Workspace) bool {
		return w.Status.Run.ID == byHand.ID && w.Status.Run.Status == "errored"
	})
	e.Advance(time.Hour)
	require.True(t, reconcile.Holds(w.Resync(), v1alpha2.ConditionReady))
	require.Len(t, remoteRuns(e, id), 3)
}
