package operator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/diff"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/review"
	"github.com/loam-iac/loam/test/testtools"
)

const connection = "organization: default, token: {secretKeyRef: {name: tfc-operator, key: token}}"

func document(apiVersion, kind, name, body string, args ...any) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\n%s\n", apiVersion, kind, name, fmt.Sprintf(body, args...))
}

func moduleDocument(name, spec string) string {
	return document("app.terraform.io/v1alpha2", "Module", name, "spec: {%s, %s}", connection, spec)
}

// reviewer may read the cluster but for its Secrets, and on the server may only plan.
type reviewer struct {
	e       *ot.Env
	cluster *rest.Config
	token   string
}

func newReviewer(e *ot.Env) reviewer {
	ctx, name, read := e.T.Context(), metav1.ObjectMeta{Name: e.Namespace}, []string{"get", "list"}
	byName := []string{"configmaps", "namespaces", "customresourcedefinitions"}
	require.NoError(e.T, e.Kube.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"app.terraform.io", "loam.dev", e.Group()}, Resources: []string{"*"}, Verbs: read},
		{APIGroups: []string{"", "apiextensions.k8s.io"}, Resources: byName, Verbs: []string{"get"}},
	}}))
	require.NoError(e.T, e.Kube.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
	}))
	r := reviewer{e: e, cluster: rest.CopyConfig(e.Cluster.Config)}
	r.cluster.Impersonate.UserName = name.Name

	team := testtools.Must(e.TFE.Teams.Create(ctx, ot.Org, tfe.TeamCreateOptions{Name: new("reviewers")}))(e.T)
	testtools.Must(e.TFE.TeamProjectAccess.Add(ctx, tfe.TeamProjectAccessAddOptions{
		Access: tfe.TeamProjectAccessCustom, Team: team, Project: testtools.Must(e.TFE.Organizations.Read(ctx, ot.Org))(e.T).DefaultProject,
		WorkspaceAccess: &tfe.TeamProjectAccessWorkspacePermissionsOptions{
			Runs: new(tfe.WorkspaceRunsPermissionPlan), Variables: new(tfe.WorkspaceVariablesPermissionRead),
		},
	}))(e.T)
	r.token = testtools.Must(e.TFE.TeamTokens.Create(ctx, team.ID))(e.T).Token
	return r
}

func (r reviewer) try(ctx context.Context, manifests, base string) (diff.Result, error) {
	t := r.e.T
	read := func(text string) []diff.Manifest {
		return testtools.Must(diff.Read([]string{"-"}, strings.NewReader(text)))(t)
	}
	server := testtools.Must(testtools.Must(tfeclient.NewPool(r.e.Options.Server))(t).Get(ctx, r.token))(t)
	return diff.Run(ctx, diff.Options{
		Cluster: r.cluster, TFE: server, Namespace: r.e.Namespace, Manifests: read(manifests), Base: read(base),
	})
}

// diff returns the entries by KIND NAME.
func (r reviewer) diff(manifests, base string, want diff.Verdict) map[string]review.Entry {
	r.e.T.Helper()
	result := testtools.Must(r.try(r.e.T.Context(), manifests, base))(r.e.T)
	require.Equal(r.e.T, want, result.Verdict, result.Report.Text())
	require.NotContains(r.e.T, result.Report.Text(), "hunter")
	entries := map[string]review.Entry{}
	for _, entry := range result.Report.Entries {
		entries[strings.Replace(entry.Name, r.e.Namespace+"/", "", 1)] = entry
	}
	return entries
}

func requireEntry(t *testing.T, entry review.Entry, summary, message string) {
	t.Helper()
	require.Equal(t, summary, entry.Summary(), entry.Message)
	require.Contains(t, entry.Message, message)
}

// standing is all that a diff must leave as it is in a workspace.
func standing(e *ot.Env, workspaceID string) []string {
	w := remoteWorkspace(e, workspaceID)
	all := []string{w.CurrentConfigurationVersion.ID, w.CurrentRun.ID, w.CurrentStateVersion.ID}
	for _, v := range remoteVariables(e, workspaceID) {
		all = append(all, v.Key+" "+v.VersionID+" "+v.Value)
	}
	slices.Sort(all)
	return all
}

func TestDiffOfAModuleAndAnInstance(t *testing.T) {
	e := prepare(t)
	e.Proxy.HideLoam()
	allowOfferings(e)
	e.StartOperator()
	e.SetSecret("db", "password", "hunter2-hunter2")
	source := e.NewRepository().Release("v1", database)
	spec := fmt.Sprintf(`module: {source: %q}, workspace: {name: db}, managedWorkspace: {applyMethod: auto}, deletionPolicy: destroy,
  variables: [{name: size, value: small}, {name: identifier, value: a},
    {name: password, sensitive: true, valueFrom: {secretKeyRef: {name: db, key: password}}}]`, source)
	db := newModule(e, "db", "{%s}", spec)
	o := e.Offer("databases", "Database", `module: {source: %q}
managedWorkspace: {applyMethod: auto, project: {name: Default Project}}
inputs: {fixed: {identifier: "$(name)"}}`, source)
	o.Ready()
	const ordered = "{size: small, password: {secretKeyRef: {name: db, key: password}}}"
	orders := o.Order(e, "orders", ordered)
	ids := []string{db.Ready().Status.WorkspaceID, orders.Ready().Status.WorkspaceID}
	everything := func() []any {
		return []any{db.Get().ResourceVersion, orders.Get().ResourceVersion, standing(e, ids[0]), standing(e, ids[1])}
	}
	applied := db.Resync().Status.Run.ID
	orders.Resync()
	before, r := everything(), newReviewer(e)
	module, order := moduleDocument("db", spec), document(e.Group()+"/v1", "Database", "orders", "spec: %s", ordered)
	require.Empty(t, r.diff(module+order+document("apps/v1", "Deployment", "web", "")+"---\n[no, manifest]", "", diff.Same))

	edited := strings.NewReplacer("small", "large", "key: password", "key: next", "applyMethod: auto", "terraformVersion: 1.9.0").Replace
	entries := r.diff(edited(module+order)+moduleDocument("new", strings.Replace(spec, "{name: db}", "{name: new}", 1))+
		document("app.terraform.io/v1alpha2", "Project", "p", "spec: {%s, name: p}", connection), "", diff.Differs)
	for _, name := range []string{"Module db", "Database orders"} {
		requireEntry(t, entries[name], "changed: 1 to change", `Secret input "password" changes`)
		require.Contains(t, entries[name].Diff, `"small" -> "large"`)
	}
	require.Contains(t, entries["Module db"].Message, "spec.managedWorkspace.terraformVersion")
	requireEntry(t, entries["Module new"], "skipped", "It is new")
	requireEntry(t, entries["Project p"], "skipped", "It is new")
	run := testtools.Must(e.TFE.Runs.Read(t.Context(), filepath.Base(entries["Module db"].URL)))(t)
	require.Equal(t, []*tfe.RunVariableAttr{{Key: "size", Value: `"large"`}}, run.Variables)

	entries = r.diff("", module+order, diff.Differs)
	requireEntry(t, entries["Module db"], "changed: 1 to destroy", "It would be deleted")
	requireEntry(t, entries["Database orders"], "skipped", "That destroys nothing")
	entries = r.diff(moduleDocument("renamed", spec), module, diff.Same)
	require.Len(t, entries, 1)
	requireEntry(t, entries["Module renamed"], "unchanged", "")

	entries = r.diff(strings.Replace(module, "name: password,", "name: backup,", 1), "", diff.Failed)
	requireEntry(t, entries["Module db"], "failed", `secret input "backup" is new`)
	entries = r.diff(strings.Replace(module, "sensitive: true,", "", 1), "", diff.Same)
	requireEntry(t, entries["Module db"], "unchanged", "Only the run has the details")
	for manifests, want := range map[string]string{
		strings.Replace(order, "small", "huge", 1):                 "Only small and large are on offer.",
		strings.Replace(module, "variables:", "variabels:", 1):     "standard input: Module " + e.Namespace + "/db: spec.variabels: there is",
		strings.Replace(module, "kind: Module", "kind: Mod", 1):    "has no such kind",
		strings.Replace(module, "terraform.io", "terrafrom.io", 1): "terrafrom.io/v1alpha2 has no such kind",
		strings.Replace(order, "spec:", "sepc:", 1):                `unknown field "sepc"`,
		module + module: "it is in standard input too",
	} {
		_, err := r.try(t.Context(), manifests, "")
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, before, everything())
	require.Equal(t, applied, db.Resync().Status.Run.ID)
}

func TestDiffOfAStack(t *testing.T) {
	e := withAgent(t)
	deployments := deployment("dev", "one")
	require.NoError(t, e.Kube.Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "files"}, Data: map[string]string{"main.tfdeploy.hcl": deployments},
	}))
	files := echoStack("")
	delete(files, "main.tfdeploy.hcl")
	spec := fmt.Sprintf("name: web, applyMethod: auto, deletionPolicy: destroy, filesFrom: {configMap: files}, files: %s",
		testtools.Must(json.Marshal(files))(t))
	web := newStack(e, "web", "{%s}", spec)
	web.Ready()
	before, r := web.Resync(), newReviewer(e)
	with := func(deployments string) string {
		return document("v1", "ConfigMap", "files", "data: {main.tfdeploy.hcl: %q}", deployments)
	}
	stack := document("loam.dev/v1alpha1", "Stack", "web", "spec: {%s, %s}", connection, spec)
	require.Empty(t, r.diff(stack+with(deployments), "", diff.Same))

	entries := r.diff(with(deployment("dev", "two")+deployment("prod", "one")), "", diff.Differs)
	requireEntry(t, entries["Stack web/dev"], "changed: 1 to replace", "")
	requireEntry(t, entries["Stack web/prod"], "changed: 1 to add", "")
	require.Contains(t, entries["Stack web/dev"].Diff, "component.echo.terraform_data.thing")
	requireEntry(t, r.diff("", stack, diff.Differs)["Stack web/dev"], "changed: 1 to destroy", "It would be deleted")
	requireEntry(t, r.diff(with("deployment {"), "", diff.Failed)["Stack web"], "failed", "main.tfdeploy.hcl")

	require.Equal(t, before.ResourceVersion, web.Get().ResourceVersion)
	require.Equal(t, deployments, configMap(e, "files").Get().Data["main.tfdeploy.hcl"])
}

// No agent runs here, so no plan ends by itself.
func TestAnInterruptedDiffCancelsItsPlans(t *testing.T) {
	e := start(t)
	web := newStack(e, "web", "{name: web, files: %s}", inline(t, deployment("dev", "one")))
	web.Until(func(s *v1alpha1.Stack) bool { return s.Status.ID != "" })
	remote := testtools.Must(e.TFE.Workspaces.Create(t.Context(), ot.Org, tfe.WorkspaceCreateOptions{Name: new("db")}))(t)
	r := newReviewer(e)
	for path, manifests := range map[string]string{
		"/runs/": moduleDocument("db", "module: {source: /echo}, workspace: {name: db}"),
		"/stack-configurations/": document("loam.dev/v1alpha1", "Stack", "web", "spec: {%s, name: web, files: %s}",
			connection, inline(t, deployment("dev", "two"))),
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		e.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			polls := req.Method == http.MethodGet && strings.Contains(req.URL.Path, path) && !strings.HasSuffix(req.URL.Path, "upload-url")
			if polls && req.Header.Get("Authorization") == "Bearer "+r.token {
				interrupt()
			}
			next.ServeHTTP(w, req)
		})
		result := testtools.Must(r.try(ctx, manifests, ""))(t)
		interrupt()
		require.Equal(t, diff.Failed, result.Verdict)
		requireEntry(t, result.Report.Entries[0], "canceled", "Stopped")
		require.NotContains(t, result.Report.Entries[0].Message, "could not be canceled")
	}
	plans := testtools.Must(e.TFE.Runs.List(t.Context(), remote.ID, &tfe.RunListOptions{Operation: "plan_only"}))(t).Items
	require.Len(t, plans, 1)
	require.Equal(t, tfe.RunCanceled, plans[0].Status)
	server := testtools.Must(testtools.Must(tfeclient.NewPool(e.Options.Server))(t).Get(t.Context(), e.Server.Token))(t)
	for _, c := range testtools.Must(e.TFE.StackConfigurations.List(t.Context(), web.Get().Status.ID, nil))(t).Items {
		e.Eventually(func(collect *assert.CollectT) {
			status := testtools.Must(server.StackConfigurationStatus(t.Context(), c.ID))(t)
			stopped := status.Configuration.Status == "failed" || (len(status.Deployments) == 1 && status.Deployments[0].Status == "abandoned")
			assert.Equal(collect, c.Speculative, stopped)
		})
	}
}

func TestTheDiffCommand(t *testing.T) {
	e := withAgent(t)
	testtools.Must(e.TFE.Workspaces.Create(t.Context(), ot.Org, tfe.WorkspaceCreateOptions{Name: new("db")}))(t)
	newPolicySet(e, "rules", "{name: rules, global: true, files: {main.rego: %q}}", noBadText).Ready()
	dir, source := t.TempDir(), e.Source(echo)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "values.yaml"), []byte("{{ not a manifest"), 0o600))
	run := func(variable string, status int, flags ...string) string {
		text := moduleDocument("db", fmt.Sprintf("module: {source: %q}, workspace: {name: db}, variables: [%s]", source, variable))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "db.yml"), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
		cmd := exec.Command(testtools.Must(os.Executable())(t), append([]string{"diff", "-f", dir, "-n", e.Namespace}, flags...)...)
		cmd.Env = []string{
			"KUBECONFIG=" + e.Kubeconfig(), "TFE_ADDRESS=" + e.Server.URL, "TFE_TOKEN=" + e.Server.Token, "SSL_CERT_FILE=" + e.Server.CAFile,
		}
		output, _ := cmd.CombinedOutput()
		require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", output)
		return string(output)
	}
	var report review.Report
	require.NoError(t, json.Unmarshal([]byte(run("{name: text, value: good}", 2, "-o", "json", "--detailed-exitcode")), &report))
	require.Equal(t, "1 changed: 1 to add", report.Summary())
	require.Contains(t, run("{name: text, value: bad}", 3, "-o", "markdown"), "module.this.terraform_data.thing is bad")
	require.Contains(t, run("{name: txet, value: a}", 1), "txet")
	require.Contains(t, run("{name: text, valueFrom: {secretKeyRef: {name: db, key: text}}}", 0), "would be written into the configuration")
}
