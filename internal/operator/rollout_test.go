package operator_test

import (
	"fmt"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/instance"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/offering"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/test/testtools"
)

// fleetModule changes, or is replaced, from one version to the next as var.effect says. From version 2 on,
// its apply fails while the file "broken" is in a directory.
func fleetModule(version int, s switches, more string) string {
	return fmt.Sprintf(`
variable "effect" { type = string }
variable "note" { default = "" }
%s
resource "terraform_data" "thing" {
  input            = var.effect == "change" ? %[2]d : 0
  triggers_replace = var.effect == "replace" ? %[2]d : 0
}
resource "terraform_data" "step" {
  count = var.effect == "change" && %[2]d > 1 ? 1 : 0
  provisioner "local-exec" { command = "test ! -e '%[3]s/broken'" }
}
output "note" { value = var.note }
`, more, version, s.dir)
}

func TestRollout(t *testing.T) {
	bothServers(t, func(t *testing.T, e *ot.Env) {
		allowOfferings(e)
		stop := e.StartOperator()
		s, repository := newSwitches(t), e.NewRepository()
		first := repository.Release("v1", fleetModule(1, s, ""))
		o := e.Offer("fleet", "Member", `
module: {source: %q}
managedWorkspace: {applyMethod: auto, project: {name: Default Project}}
rollout: {maxConcurrent: 1, paused: true}`, first)
		v1 := o.Ready().Status.Version
		same, changed, replaced := o.Order(e, "a", "effect: none"), o.Order(e, "b", "effect: change"), o.Order(e, "c", "effect: replace")
		for _, member := range []ot.Handle[*offered.Instance]{same, changed, replaced} {
			require.Equal(t, v1, member.Ready().Status.Version)
		}

		o.Patch("spec: {module: {source: %q}}", repository.Release("strict", fleetModule(2, s, `variable "needed" {}`)))
		require.Contains(t, o.Message(offering.ReasonIncompatible), e.Namespace+"/a: ")
		require.Equal(t, v1, o.Get().Status.Version)

		second := repository.Release("v2", fleetModule(2, s, `variable "extra" { default = 1 }`))
		o.Patch("spec: {module: {source: %q}}", second)
		status := o.Await(offering.ReasonRolloutPaused).Status
		v2, r := status.Version, status.Rollout
		require.Equal(t, []int32{1, 1, 1, 0}, []int32{r.Unchanged, r.Changed, r.Destructive, r.Failed})
		require.Equal(t, []int32{2, 1, 1}, []int32{r.Changes.Add, r.Changes.Change, r.Changes.Destroy})
		require.Len(t, r.SchemaChanges, 1)
		require.Contains(t, e.PluginSays("plan", "member."+o.API.Group+"/c", "--preview"), "Plan: 1 to replace")

		// An edit keeps the version, and one that needs the next waits for it.
		replaced.Patch("spec: {note: edited}")
		require.Equal(t, v1, replaced.Ready().Status.Version)
		awaitOutput(e, "c-member-outputs", "note", "edited")
		same.Patch("spec: {extra: 2}")
		same.Await(instance.ReasonAwaitingUpgrade)
		for _, member := range []ot.Handle[*offered.Instance]{same, replaced} {
			member.Until(func(i *offered.Instance) bool { return i.Status.Upgrade.Phase.Planned() })
		}

		s.on("broken")
		o.Patch("spec: {rollout: {paused: false}}")
		require.Contains(t, o.Message(offering.ReasonRolloutHalted), e.Namespace+"/b: Failed")
		stop()
		e.StartOperator()
		status = o.Resync().Status
		require.Empty(t, status.Rollout.Turns)
		require.Equal(t, v1, status.Revision(status.OrderRevision).Version, "new orders get what is known to work")
		require.Equal(t, v2, same.Ready().Status.Version)

		// A look back at the old version does not make the failure forgotten.
		same.Patch("spec: {extra: null}")
		o.Patch("spec: {module: {source: %q}, rollout: {paused: true}}", first)
		o.Until(func(o *v1alpha1.Offering) bool { return o.Status.Version == v1 })
		changed.Until(func(i *offered.Instance) bool { return i.Status.Upgrade != nil && i.Status.Upgrade.Version == v1 })
		o.Patch("spec: {module: {source: %q}, rollout: {paused: false}}", second)
		o.Await(offering.ReasonRolloutHalted)
		replaced.Until(func(i *offered.Instance) bool { return i.Status.Upgrade != nil && i.Status.Upgrade.Phase.Planned() })
		require.Equal(t, v1alpha1.UpgradeDestructive, replaced.Resync().Status.Upgrade.Phase)

		// The failed apply has left a tainted resource, whose replacement takes a person like any other.
		s.off("broken")
		changed.Patch("spec: {restartedAt: now}")
		changed.Annotate(v1alpha2.AnnotationApprove, changed.Await(runs.ReasonAwaitingApproval).Status.Run.ID)
		require.Contains(t, o.Message(runs.ReasonAwaitingApproval), "on 1 of 3 instances")
		held := replaced.Await(runs.ReasonAwaitingApproval).Status
		require.Equal(t, v1, held.Version)

		// The plan of a version that is withdrawn cannot be approved.
		o.Patch("spec: {module: {source: %q}, rollout: {paused: true}}", first)
		replaced.Until(func(i *offered.Instance) bool { return i.Status.Upgrade == nil && i.Status.Run.ID != held.Run.ID })
		require.Equal(t, tfe.RunDiscarded, testtools.Must(e.TFE.Runs.Read(t.Context(), held.Run.ID))(t).Status)
		o.Patch("spec: {module: {source: %q}, rollout: {paused: false}}", second)
		replaced.Annotate(v1alpha2.AnnotationApprove, replaced.Await(runs.ReasonAwaitingApproval).Status.Run.ID)
		status = o.Ready().Status
		require.Equal(t, v2, replaced.Ready().Status.Version)
		require.Nil(t, status.Rollout)
		require.Len(t, status.Revisions, 1)
	})
}
