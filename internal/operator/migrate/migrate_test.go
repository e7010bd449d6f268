package migrate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/test/testtools"
)

const backupFile = "loam-migrate-backup.yaml"

func TestKilledAtEachStep(t *testing.T) {
	t.Parallel()
	w := newV1World(t)
	const steps = 8
	for step := 1; step <= steps; step++ {
		t.Log("killing at step", step)
		w.killAt(fmt.Sprintf("Step %d of %d", step, steps), "--auto-approve")
		out := w.run(0, "", "--auto-approve")
		require.Equal(t, len(w.objects), strings.Count(out, "the plan is empty"), out)
		w.checkMigrated()
		w.run(0, "", "--rollback", "--auto-approve")
		w.checkV1()
		w.collectGarbage()
	}
}

// TestFromV1 is one cluster's way there and back, with all that can stand in it.
func TestFromV1(t *testing.T) {
	t.Parallel()
	w := newV1World(t)
	ctx, web := t.Context(), w.objects[0]

	// What people have set on the server, and v1 never managed.
	project := testtools.Must(w.TFE.Projects.Create(ctx, ot.Org, tfe.ProjectCreateOptions{Name: "retail"}))(t)
	team := testtools.Must(w.TFE.Teams.Create(ctx, ot.Org, tfe.TeamCreateOptions{Name: new("sellers")}))(t)
	remote := testtools.Must(w.TFE.Workspaces.UpdateByID(ctx, web.id,
		tfe.WorkspaceUpdateOptions{Description: new("The shop"), Project: project, TerraformVersion: new(tofuVersion(t, web.state))}))(t)
	require.NoError(t, w.TFE.Workspaces.AddTags(ctx, web.id, tfe.WorkspaceAddTagsOptions{Tags: []*tfe.Tag{{Name: "prod"}}}))
	testtools.Must(w.TFE.TeamAccess.Add(ctx,
		tfe.TeamAccessAddOptions{Team: team, Workspace: &tfe.Workspace{ID: web.id}, Access: new(tfe.AccessWrite)}))(t)
	setVariable(t, w.TFE, web.id, tfe.CategoryEnv, "REGION", "north", false)

	t.Log("without an answer it only prints")
	out := w.run(0, "")
	for _, want := range []string{
		"--- Workspace shop/web", "-apiVersion: app.terraform.io/v1alpha1", "+  applyMethod: manual",
		"+++ Module shop/web", "+  name: operator",
		"spec.secretsMountPath has no equivalent", `spec.terraformVersion "latest" has no equivalent`,
		"shop/tfc-operator, key token, from terraform/terraformrc", "Nothing was changed",
	} {
		assert.Contains(t, out, want)
	}
	for _, secret := range []string{w.Server.Token, "in-the-spec", "from-a-file", "from-a-secret", "will change", "may not be empty"} {
		assert.NotContains(t, out, secret)
	}
	assert.NoFileExists(t, filepath.Join(w.dir, backupFile))

	t.Log("it refuses while v1 runs, and what would lose a value")
	for says, manifest := range map[string]string{
		"kubectl scale deployment sync --namespace terraform " +
			"--replicas 0": `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: terraform, name: sync},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c,
				image: "mirror.invalid:5000/terraform-k8s:1.1.2"}]}}}}`,
		"in Pod terraform/sync": `{apiVersion: v1, kind: Pod, metadata: {namespace: terraform, name: sync}, spec: {containers: [{name: c, ` +
			`image: own, command: [/bin/terraform-k8s]}]}}`,
		`"laptop" holds Lease`: `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: terraform,
			name: 4ebc9a03.terraform.io},
			spec: {holderIdentity: laptop, leaseDurationSeconds: 600, renewTime: "` + time.Now().Format(metav1.RFC3339Micro) + `"}}`,
		"the sensitive variable lost cannot " +
			"be read back": `{apiVersion: app.terraform.io/v1alpha1, kind: Workspace, metadata: {namespace: shop, name: new},
			spec: {organization: default, secretsMountPath: /s, variables: [{key: lost, sensitive: true}]}}`,
	} {
		obstacle := w.create("%s", manifest)
		assert.Contains(t, w.run(1, "", "--auto-approve"), says)
		require.NoError(t, w.kube.Delete(ctx, obstacle))
	}
	stray := setVariable(t, w.TFE, web.id, tfe.CategoryEnv, "STRAY", "x", true)
	assert.Contains(t, w.run(1, "", "--auto-approve"), "would delete the variable STRAY")
	require.NoError(t, w.TFE.Variables.Delete(ctx, web.id, stray.ID))
	assert.Contains(t, w.run(1, "", "--auto-approve", "--address", "https://127.0.0.1:1"), "has no token for https://127.0.0.1:1")
	assert.Contains(t, w.run(1, "", "--rollback", "--auto-approve"), "there is no backup")
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "notes.yaml"), []byte("mine: true\n"), 0o644))
	assert.Contains(t, w.run(1, "", "--auto-approve", "--backup", "notes.yaml"), "is not a backup")
	w.checkV1()

	t.Log("half way, a running operator leaves the objects alone, and a rollback restores them")
	w.killAt("Step 4 of 8", "--auto-approve")
	stop := w.StartOperator()
	last := ot.Object[*v1alpha2.Workspace](w.in("shop"), "web")
	assert.Contains(t, last.Message(reconcile.ReasonNotMigrated), v1alpha2.FinalizerV1)
	assert.Empty(t, w.Proxy.Writes())
	w.run(0, "yes\n", "--rollback")
	stop()
	w.checkV1()

	t.Log("under a CRD that was patched by hand, a condition would cost v1's fields, so there is only an event")
	w.addStrictVersion()
	patched := time.Now()
	stop = w.StartOperator()
	w.Eventually(func(c *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(c, w.kube.List(ctx, &events, client.MatchingFields{"reason": reconcile.ReasonNotMigrated}))
		assert.True(c, slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool {
			return e.EventTime.After(patched) && e.Regarding.Name == web.Name
		}))
	})
	stop()
	assert.Equal(t, web.stored.Object["spec"], w.read("Workspace", "app.terraform.io/v1alpha1", web.ObjectKey).Object["spec"])

	t.Log("killed after each write")
	assert.Greater(t, w.killAfterEachWrite(w.Config, "--auto-approve"), 20)
	w.checkMigrated()
	after := testtools.Must(w.TFE.Workspaces.ReadByID(ctx, web.id))(t)
	assert.Equal(t, []any{"The shop", project.ID, []string{"prod"}, remote.TerraformVersion}, []any{
		after.Description, after.Project.ID, after.TagNames, last.Get().Spec.TerraformVersion,
	})
	assert.Len(t, testtools.Must(w.TFE.TeamAccess.List(ctx, &tfe.TeamAccessListOptions{WorkspaceID: web.id}))(t).Items, 1)
	assert.Equal(t, "north", variables(t, w.TFE, web.id)["REGION"].Value)
	assert.Equal(t, map[string][]byte{"password": []byte("from-a-file")},
		ot.Object[*corev1.Secret](w.in("shop"), "workspacesecrets").Get().Data)
	assert.Equal(t, os.FileMode(0o600), testtools.Must(os.Stat(filepath.Join(w.dir, backupFile)))(t).Mode())

	t.Log("the backup converts to manifests that apply on top, server-side")
	manifests := filepath.Join(w.dir, "converted.yaml")
	require.NoError(t, os.WriteFile(manifests, testtools.Must(w.command("--from-file", backupFile).Output())(t), 0o644))
	assert.Equal(t, 5, strings.Count(w.kubectl("apply", "--server-side", "--force-conflicts", "-f", manifests), "serverside-applied"))
	assert.Equal(t, []string{"prod"}, last.Get().Spec.Tags)

	t.Log("a plan that is not empty is reported")
	testtools.Must(w.TFE.Variables.Update(ctx, web.id, variables(t, w.TFE, web.id)["text"].ID,
		tfe.VariableUpdateOptions{Value: new("other")}))(t)
	cmd := w.command("--auto-approve", "--json")
	text, err := cmd.Output()
	require.EqualError(t, err, "exit status 2")
	var report struct{ Plans []migrate.Plan }
	require.NoError(t, json.Unmarshal(text, &report))
	require.Len(t, report.Plans, 3)
	assert.Equal(t, []any{migrate.Empty, migrate.Changes, "1 to add, 0 to change, 1 to destroy"}, []any{
		report.Plans[0].Outcome, report.Plans[2].Outcome, report.Plans[2].Detail,
	})

	t.Log("a rollback destroys nothing, even of a Module that is set to, and can be killed too")
	module := ot.Object[*v1alpha2.Module](w.in("shop"), "web")
	module.Patch("spec: {deletionPolicy: destroy}")
	newcomer := ot.Create[*v1alpha2.Workspace](w.in("shop"), "newcomer", "name: newcomer")
	assert.Contains(t, w.run(1, "", "--rollback", "--auto-approve"), "shop/newcomer is not in the backup")
	newcomer.Delete()
	assert.Greater(t, w.killAfterEachWrite(w.Config, "--rollback", "--auto-approve"), 15)
	w.checkV1()
	assert.False(t, module.Exists())
}

func tofuVersion(t *testing.T, state string) string {
	var file struct {
		Version string `json:"terraform_version"`
	}
	require.NoError(t, json.Unmarshal([]byte(state), &file))
	return file.Version
}
