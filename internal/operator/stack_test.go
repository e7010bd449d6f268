package operator_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/stack"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/test/testtools"
)

// echoComponents makes a Stack of echo, which it expects in the directory "echo".
const echoComponents = `
variable "text" { type = string }
variable "switches" {
  type    = string
  default = "/nonexistent"
}
component "echo" {
  source = "./echo"
  inputs = { text = var.text, switches = var.switches }
}
output "text" {
  type  = string
  value = component.echo.text
}
output "secret" {
  type      = string
  value     = component.echo.secret
  sensitive = true
}
`

func deployment(name, text string) string {
	return fmt.Sprintf("deployment %q {\n  inputs = { text = %q }\n}\n", name, text)
}

func echoStack(deployments string) map[string]string {
	return map[string]string{"main.tfcomponent.hcl": echoComponents, "main.tfdeploy.hcl": deployments, "echo/main.tf": echo}
}

// inline is the value of spec.files for echoStack.
func inline(t testing.TB, deployments string) []byte {
	return testtools.Must(json.Marshal(echoStack(deployments)))(t)
}

// configurations counts those that got their files.
func configurations(e *ot.Env, stackID string) (n int) {
	for _, c := range testtools.Must(e.TFE.StackConfigurations.List(e.T.Context(), stackID, nil))(e.T).Items {
		if c.Status != tfe.StackConfigurationStatusPending {
			n++
		}
	}
	return n
}

func stackExists(e *ot.Env, id string) bool {
	_, err := e.TFE.Stacks.Read(e.T.Context(), id)
	require.True(e.T, err == nil || tfeclient.NotFound(err), err)
	return err == nil
}

// awaitPlans returns the deployments once each has a plan that waits, and none of those is the one named.
func awaitPlans(s ot.Handle[*v1alpha1.Stack], other string) []v1alpha1.StackDeployment {
	return s.Until(func(s *v1alpha1.Stack) bool {
		for _, d := range s.Status.Deployments {
			if d.PlanID == "" || d.PlanID == other {
				return false
			}
		}
		return ot.ReadyCondition(s).Reason == runs.ReasonAwaitingApproval
	}).Status.Deployments
}

func TestAStackAppliesExactlyWhatIsApproved(t *testing.T) {
	e, ctx := prepare(t), t.Context()
	e.Options.PollInterval = 2 * ot.Patience
	e.StartOperator()
	e.StartAgent()
	s := newStack(e, "s", `
name: s
deletionPolicy: destroy
workingDirectory: infra
files: {infra/main.tfcomponent.hcl: %q}
filesFrom: {configMap: source, items: [{key: deployments, path: infra/main.tfdeploy.hcl}, {key: echo, path: infra/echo/main.tf}]}`,
		echoComponents)
	require.Contains(t, s.Message(reconcile.ReasonMissingInput), `spec.filesFrom: ConfigMap "source" does not exist`)
	require.NoError(t, e.Kube.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "source"}, BinaryData: map[string][]byte{"echo": []byte(echo)},
	}))
	s.Says(`has no key "deployments"; it has: echo`)
	source := configMap(e, "source")
	source.Patch("data: {deployments: %q}", deployment("dev", "one")+deployment("prod", "two"))

	first := awaitPlans(s, "")
	dev, prod, id := first[0], first[1], s.Get().Status.ID
	require.Equal(t, []any{"dev", 1, v1alpha1.StackChanges{Add: 1}}, []any{dev.Name, dev.Round, dev.Planned})
	require.Equal(t, dev.PlanID+","+prod.PlanID, s.Get().Status.WaitingPlans)
	require.Equal(t, []v1alpha2.PlannedResource{{Action: "add", Address: "component.echo.terraform_data.thing"}}, dev.Report.Resources)
	require.Contains(t, configMap(e, "s-stack-prod-run").Get().Data["diff"], `+ input = "two"`)
	require.NotContains(t, fmt.Sprint(configMap(e, "s-stack-prod-run").Get().Data), "hidden-")
	require.False(t, configMap(e, "s-stack-outputs").Exists())

	// Neither a run's ID nor another round's approves prod.
	s.Annotate(v1alpha2.AnnotationApprove, fmt.Sprintf("%s, %s,%s.2", prod.RunID, dev.PlanID, prod.RunID))
	awaitOutput(e, "s-stack-outputs", "dev.text", "one")
	status := s.Resync().Status
	require.Equal(t, []any{"1/2", prod.PlanID, 1, 0}, []any{
		status.Deployed, status.WaitingPlans, status.Deployments[0].Resources, status.Deployments[1].Resources,
	})
	require.Equal(t, map[string]string{"dev.text": "one"}, configMap(e, "s-stack-outputs").Get().Data)
	require.Equal(t, map[string][]byte{"dev.secret": []byte("hidden-one")}, secret(e, "s-stack-outputs").Get().Data)

	// What leaves the files alone uploads nothing, and a change replaces the round that waits.
	source.Patch("data: {unused: x}")
	s.Patch("spec: {description: changed}")
	s.Resync()
	require.Equal(t, "changed", testtools.Must(e.TFE.Stacks.Read(ctx, id))(t).Description)
	require.Equal(t, 1, configurations(e, id))
	source.Patch("data: {deployments: %q}", deployment("dev", "three")+deployment("prod", "four"))
	second := awaitPlans(s, prod.PlanID)
	s.Annotate(v1alpha2.AnnotationApprove, second[0].PlanID+","+second[1].PlanID)
	s.Ready()
	require.Equal(t, map[string]string{"dev.text": "three", "prod.text": "four"}, configMap(e, "s-stack-outputs").Get().Data)
	require.Equal(t, 2, configurations(e, id))

	// The destroy plan waits too, and needs no ConfigMap.
	source.Delete()
	s.Await(reconcile.ReasonMissingInput)
	s.Delete()
	last := awaitPlans(s, "")
	require.Equal(t, []any{true, v1alpha1.StackChanges{Destroy: 1}}, []any{last[0].Destroy, last[0].Planned})
	require.Equal(t, 3, configurations(e, id))
	s.Annotate(v1alpha2.AnnotationApprove, s.Get().Status.WaitingPlans)
	s.Gone()
	require.False(t, stackExists(e, id))
	require.NotContains(t, e.Log.String()+fmt.Sprint(events(e)), "hidden-")
}

func TestAStackReportsFailuresAndRunsAgain(t *testing.T) {
	e, switches := withAgent(t), newSwitches(t)
	s := newStack(e, "s", "name: s\napplyMethod: auto\ndeletionPolicy: soft\nfiles: %s", inline(t, `deployment "dev" {`))
	require.Contains(t, s.Message(stack.ReasonConfigurationFailed), "main.tfdeploy.hcl")

	switches.on("broken")
	s.Patch("spec: {files: %s}",
		inline(t, fmt.Sprintf("deployment \"dev\" {\n  inputs = { text = \"one\", switches = %q }\n}", switches.dir)))
	require.Contains(t, s.Message(runs.ReasonRunErrored), "the-switch-is-broken")
	require.Contains(t, s.Get().Status.Deployments[0].Error, "the-switch-is-broken")
	require.Regexp(t, `(?s)component.echo.plan.log <==.*the-switch-is-broken`, e.PluginSays("logs", "stack/s", "--deployment", "dev"))

	switches.off("broken")
	s.Patch("spec: {restartedAt: now}")
	id := s.Ready().Status.ID
	require.Equal(t, 3, configurations(e, id))
	configMap(e, "s-stack-outputs").Delete()
	awaitOutput(e, "s-stack-outputs", "dev.text", "one")
	s.Patch("spec: {outputsName: %s}", ot.TokenSecret)
	require.Contains(t, s.Message(reconcile.ReasonNotOwned), "belongs to something else")

	s.Delete()
	s.Await(reconcile.ReasonNotEmpty)
	require.True(t, stackExists(e, id))
	s.Patch("spec: {deletionPolicy: force}")
	s.Gone()
	require.False(t, stackExists(e, id))
}

func TestDeletingAStackInterruptsNoApply(t *testing.T) {
	e, gate := withAgent(t), runnertest.NewGate(t)
	s := newStack(e, "s", `
name: s
applyMethod: auto
deletionPolicy: force
files:
  a.tfdeploy.hcl: deployment "dev" {}
  a.tfcomponent.hcl: component "a" { source = "./a" }
  a/main.tf: %q`, gate.Apply())
	engine := gate.Reached(t)
	id := s.Await(runs.ReasonRunning).Status.ID
	s.Delete()
	require.Contains(t, s.Message(reconcile.ReasonDeleting), "is applying")

	// The destroy plan follows the apply, and so sees all that it made.
	s.Patch("spec: {deletionPolicy: destroy, applyMethod: manual}")
	s.Until(func(s *v1alpha1.Stack) bool { return s.Status.ObservedGeneration == s.Generation })
	require.True(t, runnertest.Alive(t, engine))
	gate.Open(t)
	last := awaitPlans(s, "")[0]
	require.Equal(t, []any{2, v1alpha1.StackChanges{Destroy: 2}}, []any{last.Resources, last.Planned})
	s.Annotate(v1alpha2.AnnotationApprove, last.PlanID)
	s.Gone()
	require.False(t, stackExists(e, id))
}

func TestAStackIsRetainedAndAdoptedOnlyWhenTold(t *testing.T) {
	e := withAgent(t)
	files := inline(t, deployment("dev", "one"))
	first := newStack(e, "first", "name: s\napplyMethod: auto\nfiles: %s", files)
	id := first.Ready().Status.ID

	second := newStack(e, "second", "name: s\napplyMethod: auto\nfiles: %s", inline(t, "# Other files.\n"+deployment("dev", "one")))
	second.Says("/first already manages")
	first.Delete()
	second.Says("set adoptionPolicy")
	second.Patch("spec: {adoptionPolicy: safe}")
	second.Says("could destroy unseen")
	second.Patch("spec: {applyMethod: manual}")
	status := second.Ready().Status
	require.Equal(t, []any{id, 1}, []any{status.ID, status.Deployments[0].Resources})
	awaitOutput(e, "second-stack-outputs", "dev.text", "one")
}

func TestAStacksSettings(t *testing.T) {
	e, ctx := start(t), t.Context()
	project := testtools.Must(e.TFE.Projects.Create(ctx, ot.Org, tfe.ProjectCreateOptions{Name: "apps"}))(t)
	pool := testtools.Must(e.TFE.AgentPools.Create(ctx, ot.Org, tfe.AgentPoolCreateOptions{Name: new("pool")}))(t)
	api := testtools.Must(testtools.Must(tfeclient.NewPool(e.Options.Server))(t).Get(ctx, e.Server.Token))(t)
	s := newStack(e, "s",
		"name: one\nproject: {name: apps}\nagentPool: {name: pool}\nterraformVersion: 1.11.5\napplyMethod: auto\nfiles: {a: b}")
	id := s.Until(func(s *v1alpha1.Stack) bool { return s.Status.Configuration != nil }).Status.ID
	r := testtools.Must(api.ReadStack(ctx, id))(t)
	require.Equal(t, []any{"one", project.ID, pool.ID, "1.11.5", true}, []any{
		r.Name, r.ProjectID, r.AgentPoolID, r.TerraformVersion, r.AutoApply,
	})

	s.Patch("spec: {name: two, project: null, agentPool: null, terraformVersion: null, applyMethod: manual}")
	s.Resync()
	r = testtools.Must(api.ReadStack(ctx, id))(t)
	require.Equal(t, []any{"two", "", "1.11.5", false}, []any{r.Name, r.AgentPoolID, r.TerraformVersion, r.AutoApply})
	require.Equal(t, testtools.Must(e.TFE.Organizations.Read(ctx, ot.Org))(t).DefaultProject.ID, r.ProjectID)
	e.Proxy.Reset()
	s.Resync()
	require.Empty(t, e.Proxy.Writes())

	s.Patch("spec: {files: {../a: b}}")
	require.Contains(t, s.Message(reconcile.ReasonInvalidSpec), `"../a" needs a plain relative path`)
}

func TestAStackSurvivesCrashes(t *testing.T) {
	e := prepare(t)
	e.StartAgent()
	s := newStack(e, "s", "name: s\napplyMethod: auto\ndeletionPolicy: destroy\nfilesFrom: {configMap: unused}\nfiles: %s",
		inline(t, deployment("dev", "one")))
	require.NoError(t, e.Kube.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "unused"}}))
	crashAfter(e, "/stacks")
	require.Empty(t, s.Get().Status.ID)
	crashAfter(e, "/stack-configurations")
	crashAfterAny(e, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/upload-url") })
	begun := s.Get().Status.Submitted.ConfigurationID
	stop := e.StartOperator()
	id := s.Ready().Status.ID
	require.Len(t, testtools.Must(e.TFE.Stacks.List(t.Context(), ot.Org, nil))(t).Items, 1)
	require.Equal(t, begun, s.Get().Status.Configuration.ID)

	// This is what a crash just after the upload leaves.
	s.PatchStatus("status: {submitted: {pending: true}}")
	require.False(t, s.Resync().Status.Submitted.Pending)
	require.Equal(t, 1, configurations(e, id))
	stop()

	configMap(e, "unused").Delete()
	s.Patch("spec: {applyMethod: manual}")
	s.Delete()
	crashAfter(e, "/stack-configurations")
	e.StartOperator()
	plan := awaitPlans(s, "")[0].PlanID
	require.Equal(t, 2, configurations(e, id))
	s.Annotate(v1alpha2.AnnotationApprove, plan)
	s.Gone()
}

func TestAStackNeedsLoamsServer(t *testing.T) {
	e := prepare(t)
	e.Proxy.HideLoam()
	e.StartOperator()
	s := newStack(e, "s", "name: s\ndeletionPolicy: destroy\nfiles: {a: b}")
	require.Contains(t, s.Message(stack.ReasonUnsupported), "needs loam's server")
	require.True(t, reconcile.Holds(s.Get(), v1alpha2.ConditionStalled))
	s.Delete()
	s.Gone()
	require.Empty(t, e.Proxy.Writes())
}
