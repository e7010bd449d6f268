package fault

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// resources is how many the Module has in the end.
const resources = 4

// configuration stands in for a cloud: each resource writes itself into a ledger that loam knows nothing of.
const configuration = `
variable "size" { type = number }

resource "terraform_data" "%[1]s" {
  count = var.size
  provisioner "local-exec" {
    command = "echo $TFC_RUN_ID 'module.this.terraform_data.%[1]s[${count.index}]' ${self.id} >>'%[2]s' && sleep 0.4"
  }
}
`

// round is one Module's way to Ready, through the faults of a plan.
type round struct {
	*site
	plan
	t      *testing.T
	seen   *tally
	name   string
	ledger string
	env    *operatortest.Env
	module operatortest.Handle[*v1alpha2.Module]
	// These faults excuse the loss of what was not saved, and of what was not delivered.
	engineKilled, diskLost bool
}

func (s *site) play(t *testing.T, p plan, seen *tally) {
	t.Logf("-seed %d -round %d: %s", *seed, p.round, p)
	if s.agentDisk.unmounted != nil && slices.ContainsFunc(p.faults, func(k kind) bool { return k.fillsDisk }) {
		require.Empty(t, os.Getenv("CI"), "CI must be able to mount a small disk: %v", s.agentDisk.unmounted)
		t.Skipf("there is no disk that is safe to fill: %v", s.agentDisk.unmounted)
	}
	r := &round{
		site: s, plan: p, t: t, seen: seen, name: fmt.Sprint("round-", p.round), ledger: writeFile(t, "ledger", nil),
		env: &operatortest.Env{T: t, Kube: s.kube},
	}
	r.module = operatortest.Object[*v1alpha2.Module](r.env, r.name)
	r.explainFailure()
	workspaces, states := r.countWorkspaces(), len(s.front.acknowledged())

	if p.grows {
		r.create(1)
		r.awaitReady()
		r.strikeDuring(func() { r.module.Patch(`spec: {variables: [{name: size, value: "%d"}]}`, resources) })
	} else {
		r.strikeDuring(func() { r.create(resources) })
	}
	r.awaitReady()
	r.await(t, "the agents to deliver all that they have", func() bool {
		left, _ := filepath.Glob(filepath.Join(s.agentDisk.dir, "runs", "*"))
		spareLeft, _ := filepath.Glob(filepath.Join(s.spareDir, "runs", "*"))
		return len(left)+len(spareLeft) == 0
	})
	s.spare.killAll(t)

	s.checkAcknowledgedState(t, states)
	r.checkGuarantees(workspaces)
	seen.add("rounds")
	r.module.Delete()
	r.module.Gone()
}

func (r *round) create(size int) {
	source := filepath.Dir(writeFile(r.t, "main.tf", fmt.Appendf(nil, configuration, r.name, r.ledger)))
	operatortest.Create[*v1alpha2.Module](r.env, r.name, `
workspace: {name: %s}
managedWorkspace: {applyMethod: auto, environmentVariables: [{name: TFE_PARALLELISM, value: "%d"}]}
module: {source: %q}
variables: [{name: size, value: "%d"}]
retry: {limit: 5, backoffSeconds: 1}`, r.name, r.parallelism, source, size)
}

// strikeDuring makes a change, brings the faults about at their moment, and mends them.
func (r *round) strikeDuring(change func()) {
	trap, before := r.front.setTrap(r.moment), len(r.made())
	func() {
		defer close(trap.struck)
		change()
		r.await(r.t, "the fault's moment", func() bool {
			select {
			case <-trap.sprung:
				return true
			default:
				return r.moment.request == "" && len(r.made()) >= before+r.moment.nth
			}
		})
		time.Sleep(r.moment.delay)
		r.faults[0].strike(r)
	}()
	if r.withSpare {
		r.spare.start(r.t)
	}
	for _, next := range r.faults[1:] {
		time.Sleep(r.gap)
		next.strike(r)
	}
	if r.lasts {
		r.awaitReady()
	} else {
		time.Sleep(r.hold)
	}
	r.mend(r.t)
}

// awaitReady starts another run whenever the Module asks a person to, as a hasty one would: without importing anything.
func (r *round) awaitReady() {
	restarts := 0
	r.await(r.t, "the Module to be Ready", func() bool {
		time.Sleep(5 * runnertest.Tick)
		ready := operatortest.ReadyCondition(r.module.Get())
		if ready.Reason == runs.ReasonRunErrored || ready.Reason == runs.ReasonRunStopped {
			r.t.Log(ready.Message)
			r.seen.add("runs started by hand")
			restarts++
			require.LessOrEqual(r.t, restarts, 5, "runs go on failing after the faults are mended")
			r.module.Patch(`spec: {restartedAt: "%s"}`, time.Now().Format(time.RFC3339Nano))
		}
		return ready.Reason == reconcile.ReasonSucceeded
	})
}

// object is a line of the ledger: something that really exists.
type object struct{ run, address, id string }

func (r *round) made() (objects []object) {
	text, err := os.ReadFile(r.ledger)
	require.NoError(r.t, err)
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		require.Len(r.t, fields, 3)
		objects = append(objects, object{fields[0], fields[1], fields[2]})
	}
	return objects
}

// explainFailure shows the round's part of each log, should it fail.
func (r *round) explainFailure() {
	for _, p := range append(r.processes(), r.spare) {
		read := p.since()
		r.t.Cleanup(func() {
			if r.t.Failed() {
				r.t.Logf("the %s logged:\n%s", p.name, read())
			}
		})
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			var module v1alpha2.Module
			err := r.kube.Get(context.Background(), client.ObjectKey{Name: r.name}, &module)
			r.t.Logf("the ledger: %v\nthe Module: %v %v", r.made(), operatortest.ReadyCondition(&module), err)
		}
	})
}
