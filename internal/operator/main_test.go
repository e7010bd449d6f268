package operator_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/test/testtools"
)

func TestMain(m *testing.M) { ot.Main(m) }

var (
	newWorkspace   = ot.Create[*v1alpha2.Workspace]
	newModule      = ot.Create[*v1alpha2.Module]
	newProject     = ot.Create[*v1alpha2.Project]
	newVariableSet = ot.Create[*v1alpha1.VariableSet]
	newPolicySet   = ot.Create[*v1alpha1.PolicySet]
	newStack       = ot.Create[*v1alpha1.Stack]
	configMap      = ot.Object[*corev1.ConfigMap]
	secret         = ot.Object[*corev1.Secret]
)

// echo manages one resource and needs no provider. Its plan fails while the file "broken" is in the
// directory var.switches, and its apply does not end while "hold" is.
const echo = `
variable "text" {}
variable "switches" { default = "/nonexistent" }

resource "terraform_data" "thing" {
  input            = var.text
  triggers_replace = var.text
  provisioner "local-exec" {
    command = "while [ -e '${var.switches}/hold' ]; do sleep 0.05; done"
  }
}

locals {
  check = fileexists("${var.switches}/broken") ? file("the-switch-is-broken") : ""
}

output "text" { value = "${terraform_data.thing.output}${local.check}" }
output "secret" {
  value     = "hidden-${var.text}"
  sensitive = true
}
output "typed" { value = { big = 123456789012, list = [true, "$${x}"] } }
`

// switches is the directory that steers echo.
type switches struct {
	t   testing.TB
	dir string
}

func newSwitches(t testing.TB) switches { return switches{t, t.TempDir()} }
func (s switches) on(name string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), nil, 0o644))
}
func (s switches) off(name string) { require.NoError(s.t, os.Remove(filepath.Join(s.dir, name))) }

// withAgent starts a parallel test's world, in which runs really run.
func withAgent(t *testing.T) *ot.Env {
	e := start(t)
	e.StartAgent()
	return e
}

func start(t *testing.T) *ot.Env {
	e := prepare(t)
	e.StartOperator()
	return e
}

func prepare(t *testing.T) *ot.Env {
	t.Parallel()
	return ot.New(t)
}

// seeded returns a remote workspace whose state holds echo's resource, made without the operator.
func seeded(e *ot.Env, name, text string) (*tfe.Workspace, *tfe.Run) {
	ctx := e.T.Context()
	remote := testtools.Must(e.TFE.Workspaces.Create(ctx, ot.Org, tfe.WorkspaceCreateOptions{Name: &name, AutoApply: new(true)}))(e.T)
	setVariable(e, remote.ID, "text", text, false)
	return remote, applyEcho(e, remote.ID)
}

func applyEcho(e *ot.Env, workspaceID string) *tfe.Run {
	ctx := e.T.Context()
	cv := testtools.Must(e.TFE.ConfigurationVersions.Create(ctx, workspaceID,
		tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(false)}))(e.T)
	require.NoError(e.T, e.TFE.ConfigurationVersions.Upload(ctx, cv.UploadURL, e.Source(echo)))
	run := testtools.Must(e.TFE.Runs.Create(ctx, tfe.RunCreateOptions{Workspace: &tfe.Workspace{ID: workspaceID}, AutoApply: new(true)}))(e.T)
	e.Eventually(func(c *assert.CollectT) {
		run = testtools.Must(e.TFE.Runs.Read(ctx, run.ID))(e.T)
		assert.Equal(c, tfe.RunApplied, run.Status)
	})
	return run
}

func setVariable(e *ot.Env, workspaceID, key, value string, sensitive bool) *tfe.Variable {
	return testtools.Must(e.TFE.Variables.Create(e.T.Context(), workspaceID, tfe.VariableCreateOptions{
		Key: &key, Value: &value, Category: new(tfe.CategoryTerraform), Sensitive: &sensitive,
	}))(e.T)
}

// remoteVariables returns a workspace's variables by "category/name".
func remoteVariables(e *ot.Env, workspaceID string) map[string]*tfe.Variable {
	all := map[string]*tfe.Variable{}
	for _, v := range testtools.Must(tfeclient.All(func(page tfe.ListOptions) (*tfe.VariableList, error) {
		return e.TFE.Variables.List(e.T.Context(), workspaceID, &tfe.VariableListOptions{ListOptions: page})
	}))(e.T) {
		all[string(v.Category)+"/"+v.Key] = v
	}
	return all
}

func remoteWorkspace(e *ot.Env, id string) *tfe.Workspace {
	return testtools.Must(e.TFE.Workspaces.ReadByID(e.T.Context(), id))(e.T)
}

func workspaceExists(e *ot.Env, id string) bool {
	_, err := e.TFE.Workspaces.ReadByID(e.T.Context(), id)
	require.True(e.T, err == nil || tfeclient.NotFound(err), err)
	return err == nil
}

// remoteRuns returns a workspace's runs, newest first.
func remoteRuns(e *ot.Env, workspaceID string) []*tfe.Run {
	return testtools.Must(e.TFE.Runs.List(e.T.Context(), workspaceID, nil))(e.T).Items
}

func awaitOutput(e *ot.Env, name, key, value string) {
	e.T.Helper()
	configMap(e, name).Until(func(c *corev1.ConfigMap) bool { return c.Data[key] == value })
}

// bothServers runs a test with loam's own routes, and with the TFE API alone.
func bothServers(t *testing.T, test func(t *testing.T, e *ot.Env)) {
	t.Parallel()
	for _, name := range []string{"events", "polling"} {
		t.Run(name, func(t *testing.T) {
			e := prepare(t)
			if name == "polling" {
				e.Proxy.HideLoam()
			} else {
				// Whatever still polls makes the test time out.
				e.Options.PollInterval = 2 * ot.Patience
			}
			test(t, e)
		})
	}
}

func events(e *ot.Env) []eventsv1.Event {
	var list eventsv1.EventList
	require.NoError(e.T, e.Kube.List(e.T.Context(), &list))
	return list.Items
}

func awaitEvent(e *ot.Env, reason, text string) {
	e.T.Helper()
	e.Eventually(func(c *assert.CollectT) {
		assert.True(c, slices.ContainsFunc(events(e), func(event eventsv1.Event) bool {
			return event.Reason == reason && strings.Contains(event.Note, text)
		}), "no event %s says %q", reason, text)
	})
}
