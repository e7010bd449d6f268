package migrate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

// thing is replaced when any input changes, so that a value that is lost or altered shows in a plan.
const thing = `
variable "text" {}
variable "password" { default = "none" }
resource "terraform_data" "thing" {
  input            = var.text
  triggers_replace = [var.text, var.password]
}
output "text" { value = terraform_data.thing.output }
output "ports" { value = [80, 443] }
`

// v1World is a cluster and a server as the v1 operator leaves them, with an object in each of three namespaces.
type v1World struct {
	*ot.Env
	*shell
	// kube reaches every namespace.
	kube    client.Client
	objects []*v1Object
}

type v1Object struct {
	client.ObjectKey
	hasModule bool
	outputs   map[string]string
	id, state string
	stored    *unstructured.Unstructured
}

func newV1World(t *testing.T) *v1World {
	e := ot.NewIn(t, ot.BareCluster(t))
	e.Options.Namespaces = nil
	e.Options.Controllers = slices.DeleteFunc(e.Options.Controllers, func(c operator.Controller) bool {
		return c.Name != "workspace" && c.Name != "module"
	})
	e.StartAgent()
	w := &v1World{Env: e, shell: newShell(t, "KUBECONFIG="+e.Kubeconfig(), "SSL_CERT_FILE="+e.Server.CAFile)}
	w.kube = testtools.Must(client.New(e.Config, client.Options{Scheme: operator.Scheme()}))(t)
	w.create("%s", testtools.Must(os.ReadFile("testdata/v1-crd.yaml"))(t))
	for _, name := range []string{"terraform", "shop", "billing", "network"} {
		w.create(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
	}
	credentials := fmt.Sprintf("credentials app.terraform.io.invalid {\n token = \"other\"\n}\ncredentials %q {\n token = %q\n}\n",
		strings.TrimPrefix(e.Server.URL, "https://"), e.Server.Token)
	w.env = append(w.env, "TFE_ADDRESS="+e.Server.URL)
	w.create(`{apiVersion: v1, kind: Secret, metadata: {namespace: terraform, name: terraformrc}, stringData: {credentials: %q}}`,
		credentials)
	w.create(`{apiVersion: v1, kind: Secret, metadata: {namespace: terraform, name: workspacesecrets}, stringData: {password: from-a-file,` +
		` unused: x}}`)
	w.create(`{apiVersion: v1, kind: Secret, metadata: {namespace: billing, name: db}, stringData: {password: "from-a-secret\n"}}`)
	w.create(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: billing, name: settings}, data: {text: ledger}}`)

	source := e.Source(thing)
	root := func(outputs string) string {
		return fmt.Sprintf("variable \"text\" {}\nvariable \"password\" {}\n%s\nmodule \"operator\" {\nsource = %q\ntext = var.text\n"+
			"password = var.password\n}", outputs, source)
	}
	w.add(&v1Object{
		ObjectKey: client.ObjectKey{Namespace: "shop", Name: "web"}, hasModule: true,
		outputs: map[string]string{"greeting": `"hello"`, "ports": "[80,443]"},
	},
		"shop-web", "hello", "from-a-file",
		root("output \"greeting\" { value = module.operator.text }\noutput \"ports\" { value = module.operator.ports }"),
		`module: {source: %q}, outputs: [{key: greeting, moduleOutputName: text}, {key: ports, moduleOutputName: ports}],
		variables: [{key: text, value: "hello\n"}, {key: password, sensitive: true}, {key: API_KEY, value: in-the-spec,
			sensitive: true, environmentVariable: true}]`, source)
	w.add(&v1Object{
		ObjectKey: client.ObjectKey{Namespace: "billing", Name: "ledger"}, hasModule: true, outputs: map[string]string{"text": `"ledger"`},
	},
		"ledger", "ledger", "from-a-secret", root(`output "text" { value = module.operator.text }`),
		`module: {source: %q}, omitNamespacePrefix: true, outputs: [{key: text, moduleOutputName: text}], terraformVersion: latest,
		variables: [{key: text, valueFrom: {configMapKeyRef: {name: settings, key: text}}}, {key: password, sensitive: true,
			valueFrom: {secretKeyRef: {name: db, key: password}}}]`, source)
	w.add(&v1Object{
		ObjectKey: client.ObjectKey{Namespace: "network", Name: "core"}, outputs: map[string]string{"text": `"core"`, "ports": "[80,443]"},
	},
		"network-core", "core", "from-a-file", thing, `variables: [{key: text, value: core}, {key: password, sensitive: true}]`)
	return w
}

func (w *v1World) create(manifest string, args ...any) *unstructured.Unstructured {
	w.t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(w.t, yaml.Unmarshal([]byte(strings.ReplaceAll(fmt.Sprintf(manifest, args...), "\t", " ")), obj))
	require.NoError(w.t, w.kube.Create(w.t.Context(), obj))
	return obj
}

// add does what the v1 operator would have: it applies a root module, and writes the object's status and outputs.
func (w *v1World) add(o *v1Object, remoteName, text, password, root, spec string, args ...any) {
	t, ctx := w.t, w.t.Context()
	remote := testtools.Must(w.TFE.Workspaces.Create(ctx, ot.Org,
		tfe.WorkspaceCreateOptions{Name: &remoteName, AutoApply: new(true), TerraformVersion: new("latest")}))(t)
	setVariable(t, w.TFE, remote.ID, tfe.CategoryTerraform, "text", text, false)
	setVariable(t, w.TFE, remote.ID, tfe.CategoryTerraform, "password", password, true)
	version := testtools.Must(w.TFE.ConfigurationVersions.Create(ctx, remote.ID,
		tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(false)}))(t)
	require.NoError(t, w.TFE.ConfigurationVersions.Upload(ctx, version.UploadURL, w.Source(root)))
	run := testtools.Must(w.TFE.Runs.Create(ctx, tfe.RunCreateOptions{Workspace: remote}))(t)
	w.Eventually(func(c *assert.CollectT) {
		assert.Equal(c, tfe.RunApplied, testtools.Must(w.TFE.Runs.Read(ctx, run.ID))(t).Status)
	})
	o.id, o.state = remote.ID, state(t, w.TFE, remote.ID)

	o.stored = w.create(`{apiVersion: app.terraform.io/v1alpha1, kind: Workspace, metadata: {namespace: %s, name: %s,
		finalizers: [%s], labels: {team: a}},
		spec: {organization: default, secretsMountPath: /tmp/secrets, %s}}`,
		o.Namespace, o.Name, v1alpha2.FinalizerV1, fmt.Sprintf(spec, args...))
	o.stored.Object["status"] = map[string]any{
		"workspaceID": o.id, "runID": run.ID, "runStatus": "applied", "configVersionID": "",
		"outputs": []any{map[string]any{"key": "text", "value": text}},
	}
	require.NoError(t, w.kube.Status().Update(ctx, o.stored))
	require.NoError(t, w.kube.Create(ctx, &corev1.Secret{StringData: o.outputs, ObjectMeta: metav1.ObjectMeta{
		Namespace: o.Namespace, Name: o.Name + "-outputs",
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(o.stored, o.stored.GroupVersionKind())},
	}}))
	w.objects = append(w.objects, o)
}

func (w *v1World) kubectl(args ...string) string {
	w.t.Helper()
	return kubectl(w.Env, args...)
}

func kubectl(e *ot.Env, args ...string) string {
	e.T.Helper()
	cmd := exec.CommandContext(e.T.Context(), testtools.Program(e.T, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + e.Kubeconfig(), "HOME=" + e.T.TempDir()}
	out, err := cmd.CombinedOutput()
	require.NoError(e.T, err, "%s", out)
	return string(out)
}

// in returns the world's Env for one namespace.
func (w *v1World) in(namespace string) *ot.Env {
	e := *w.Env
	e.Namespace, e.Kube = namespace, client.NewNamespacedClient(w.kube, namespace)
	return &e
}

func (w *v1World) read(kind, apiVersion string, key client.ObjectKey) *unstructured.Unstructured {
	w.t.Helper()
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	require.NoError(w.t, w.kube.Get(w.t.Context(), key, obj))
	return obj
}

// checkShared holds before and after: the state, and what applications read.
func (w *v1World) checkShared(version string, autoApply bool) {
	t := w.t
	t.Helper()
	crd := w.read("CustomResourceDefinition", "apiextensions.k8s.io/v1", client.ObjectKey{Name: "workspaces.app.terraform.io"})
	require.Equal(t, []any{version}, crd.Object["status"].(map[string]any)["storedVersions"])
	require.Len(t, crd.Object["spec"].(map[string]any)["versions"], 1)
	require.Empty(t, crd.GetAnnotations()["loam.dev/migrating-to"])
	for _, o := range w.objects {
		require.Equal(t, o.state, state(t, w.TFE, o.id))
		require.Equal(t, autoApply, testtools.Must(w.TFE.Workspaces.ReadByID(t.Context(), o.id))(t).AutoApply)
		secret := ot.Object[*corev1.Secret](w.in(o.Namespace), o.Name+"-outputs").Get()
		require.Equal(t, "app.terraform.io/"+version, secret.OwnerReferences[0].APIVersion)
		require.True(t, metav1.IsControlledBy(secret, o.stored))
		require.Len(t, secret.Data, len(o.outputs))
		for key, value := range o.outputs {
			require.Equal(t, value, string(secret.Data[key]))
		}
	}
}

// checkMigrated runs loam's operator until every object is Ready.
func (w *v1World) checkMigrated() {
	t := w.t
	t.Helper()
	defer w.StartOperator()()
	for _, o := range w.objects {
		e := w.in(o.Namespace)
		if o.hasModule {
			module := ot.Object[*v1alpha2.Module](e, o.Name).Ready()
			require.Equal(t, string(tfe.RunPlannedAndFinished), module.Status.Run.Status)
		}
		workspace := ot.Object[*v1alpha2.Workspace](e, o.Name).Ready()
		require.Equal(t, o.id, workspace.Status.WorkspaceID)
		require.Equal(t, o.stored.GetUID(), workspace.UID)
		require.Equal(t, []string{"workspace.app.terraform.io/finalizer"}, workspace.Finalizers)
		require.NotNil(t, workspace.Status.Outputs)
	}
	w.checkShared("v1alpha2", false)
}

func (w *v1World) checkV1() {
	t := w.t
	t.Helper()
	w.checkShared("v1alpha1", true)
	for _, o := range w.objects {
		now := w.read("Workspace", "app.terraform.io/v1alpha1", o.ObjectKey)
		require.Equal(t, o.stored.Object["spec"], now.Object["spec"])
		require.Equal(t, o.stored.Object["status"], now.Object["status"])
		require.Equal(t, o.stored.GetFinalizers(), now.GetFinalizers())
		require.Equal(t, o.stored.GetLabels(), now.GetLabels())
		require.Empty(t, now.GetAnnotations())
		require.False(t, ot.Object[*corev1.Secret](w.in(o.Namespace), "tfc-operator").Exists())
	}
}

// collectGarbage deletes what deleted Modules owned, as the controller manager would.
func (w *v1World) collectGarbage() {
	for _, o := range w.objects {
		if o.hasModule {
			ot.Object[*corev1.Secret](w.in(o.Namespace), o.Name+"-module-outputs").Delete()
			ot.Object[*corev1.ConfigMap](w.in(o.Namespace), o.Name+"-module-outputs").Delete()
		}
	}
}

// addStrictVersion makes v1's CRD serve and store v1alpha2 as well, with loam's own schema.
func (w *v1World) addStrictVersion() {
	var loam apiextensionsv1.CustomResourceDefinition
	require.NoError(w.t, yaml.Unmarshal(testtools.Must(crds.Files.ReadFile("app.terraform.io_workspaces.yaml"))(w.t), &loam))
	w.kubectl("patch", "crd", loam.Name, "--type", "json", "--patch", fmt.Sprintf(
		`[{"op": "add", "path": "/spec/versions/-", "value": %s}, {"op": "replace", "path": "/spec/versions/0/storage", "value": false}]`,
		testtools.Must(json.Marshal(loam.Spec.Versions[0]))(w.t)))
	w.Eventually(func(c *assert.CollectT) {
		assert.NoError(c, w.kube.List(w.t.Context(), &v1alpha2.WorkspaceList{}))
	})
}
