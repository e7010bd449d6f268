package operator_test

import (
	"fmt"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// The statuses here are made up, in the form that the HCP Terraform Operator's CRDs give them.
func TestTakeover(t *testing.T) {
	e, ctx := prepare(t), t.Context()
	e.Proxy.HideLoam()
	e.StartAgent()
	remote, run := seeded(e, "web", "live")
	text, password := remoteVariables(e, remote.ID)["terraform/text"], setVariable(e, remote.ID, "password", "hunter2", true)
	project := testtools.Must(e.TFE.Projects.Create(ctx, ot.Org, tfe.ProjectCreateOptions{Name: "apps"}))(t)

	w := newWorkspace(e, "web",
		"name: web\napplyMethod: auto\nterraformVariables: [{name: text, value: live}, {name: password, value: hunter2, sensitive: true}]")
	w.Patch(`metadata: {finalizers: [workspace.app.terraform.io/finalizer], annotations: {workspace.app.terraform.io/run-new: "false"}}`)
	w.PatchStatus(`
status:
  observedGeneration: 1
  workspaceID: %[1]s
  defaultProjectID: %[2]s
  runStatus: {id: %[3]s, status: applied, outputRunID: %[3]s}
  variables:
    - {name: text, category: terraform, id: %[4]s, versionID: %[5]q, valueID: 9f86d081884c7d65}
    - {name: password, category: terraform, id: %[6]s, versionID: %[7]q, valueID: 60303ae22b998861}`,
		remote.ID, remote.Project.ID, run.ID, text.ID, text.VersionID, password.ID, password.VersionID)
	m := newModule(e, "web", "workspace: {name: web}\nmodule: {source: %q}\nvariables: [{name: text}]", e.Source(echo))
	m.Patch(`metadata: {finalizers: [module.app.terraform.io/finalizer]}`)
	m.PatchStatus(`status: {observedGeneration: 1, workspaceID: %s, configurationVersion: {id: %[2]s, status: uploaded},
  run: {id: %[3]s, status: applied, configurationVersion: %[2]s}, output: {runID: %[3]s}}`, remote.ID, run.ConfigurationVersion.ID, run.ID)
	p := newProject(e, "apps", "name: apps")
	p.PatchStatus(`status: {observedGeneration: 1, id: %s, name: apps}`, project.ID)

	meta := metav1.ObjectMeta{Name: "web-module-outputs", Namespace: e.Namespace, Labels: map[string]string{"workspaceID": remote.ID}}
	outputs := []client.Object{
		&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"text": "live", "typed": `{"big":123456789012,"list":[true,"${x}"]}`}},
		&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"secret": []byte("hidden-live")}},
	}
	for _, obj := range outputs {
		require.NoError(t, controllerutil.SetControllerReference(m.Get(), obj, e.Kube.Scheme()))
		require.NoError(t, e.Kube.Create(ctx, obj))
	}

	e.StartOperator()
	w.Ready()
	p.Ready()
	require.Equal(t, run.ID, m.Ready().Status.Run.ID)
	workspace := "PATCH /api/v2/workspaces/" + remote.ID
	require.ElementsMatch(t, []string{
		workspace + "/vars/" + password.ID,
		workspace + "/tag-bindings", workspace + "/tag-bindings", "PATCH /api/v2/projects/" + project.ID + "/tag-bindings",
	}, e.Proxy.Writes())
	require.Equal(t, outputs[0].GetResourceVersion(), configMap(e, meta.Name).Get().ResourceVersion)
	require.Equal(t, outputs[1].GetResourceVersion(), secret(e, meta.Name).Get().ResourceVersion)

	m.Patch(`spec: {restartedAt: now}`)
	require.NotEqual(t, run.ID, m.Ready().Status.Run.ID)
}

func TestUnderOlderCRDs(t *testing.T) {
	t.Parallel()
	cluster := ot.BareCluster(t)
	older := testtools.Must(crds.All())(t)
	for _, crd := range older {
		schema := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		delete(schema.Properties["status"].Properties, "conditions")
		dropRules(schema)
	}
	testtools.Must(envtest.InstallCRDs(cluster.Config, envtest.CRDInstallOptions{CRDs: older, MaxTime: ot.Patience}))(t)
	e := ot.NewIn(t, cluster)
	w := newWorkspace(e, "w",
		"name: w\ndeletionPolicy: force\nterraformVariables: [{name: empty}, {name: key, value: hunter2, sensitive: true}]\n"+
			"remoteStateSharing: {}")
	e.StartOperator()

	// They would drop the operator's records, so it says so and does nothing.
	awaitEvent(e, "OutdatedCRD", "loam crds | kubectl apply")
	require.Empty(t, e.Proxy.Requests())

	// An object that breaks rules which came after it is still reconciled, and can be deleted.
	require.NoError(t, crds.Install(t.Context(), cluster.Config))
	installed := testtools.Must(apiextensionsclient.NewForConfigOrDie(cluster.Config).CustomResourceDefinitions().
		Get(t.Context(), "workspaces.app.terraform.io", metav1.GetOptions{}))(t)
	require.NotEmpty(t, installed.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].XValidations)
	id := w.Ready().Status.WorkspaceID
	require.True(t, workspaceExists(e, id))
	require.NotContains(t, fmt.Sprint(e.Log, events(e)), "hunter2")
	w.Annotate(v1alpha2.AnnotationPaused, "false")
	w.Delete()
	w.Gone()
	require.False(t, workspaceExists(e, id))
}

func dropRules(schema *apiextensionsv1.JSONSchemaProps) {
	schema.XValidations = nil
	if schema.Items != nil {
		dropRules(schema.Items.Schema)
	}
	for name, property := range schema.Properties {
		dropRules(&property)
		schema.Properties[name] = property
	}
}

func TestV1FinalizerHoldsTheOperatorOff(t *testing.T) {
	e := prepare(t)
	e.StartAgent()
	remote, _ := seeded(e, "web", "live")
	w := newWorkspace(e, "web", "name: web\nadoptionPolicy: force\noutputsFormat: v1")
	doomed := newWorkspace(e, "doomed", "name: web\ndeletionPolicy: force")
	doomed.PatchStatus("status: {workspaceID: %s}", remote.ID)
	for _, h := range []ot.Handle[*v1alpha2.Workspace]{w, doomed} {
		h.Patch("metadata: {finalizers: [%s]}", v1alpha2.FinalizerV1)
	}
	doomed.Delete()
	e.StartOperator()
	require.Contains(t, w.Message("NotMigrated"), "loam migrate")
	doomed.Await("NotMigrated")
	require.Equal(t, []string{v1alpha2.FinalizerV1}, w.Get().Finalizers)
	require.Empty(t, e.Proxy.Requests())

	doomed.Patch("metadata: {finalizers: []}")
	doomed.Gone()
	w.Patch("metadata: {finalizers: [workspace.app.terraform.io/finalizer]}")
	w.Ready()
	require.Equal(t, `"live"`, string(secret(e, "web-outputs").Get().Data["text"]))
	w.Patch("spec: {outputsFormat: null}")
	w.Ready()
	require.NotContains(t, secret(e, "web-outputs").Get().Data, "text")
}
