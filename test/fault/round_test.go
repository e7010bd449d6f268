package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

// resources is how many a round has in the end.
const resources = 4

// configuration stands in for a cloud: each resource writes itself into a ledger that loam knows nothing of.
// Its arguments are the resource's name, the ledger, and what reports put before an address.
const configuration = `
variable "size" { type = number }
resource "terraform_data" "%[1]s" {
  count = var.size
  provisioner "local-exec" {
    command = "echo $TFC_RUN_ID '%[3]sterraform_data.%[1]s[${count.index}]' ${self.id} >>'%[2]s' && sleep 0.4"
  }
}
`

// subject is what a round applies: a Module or a Stack.
type subject interface {
	// create begins with one resource in each workspace if small, and grow then asks for them all.
	create(small bool)
	grow()
	// done starts another run whenever the subject asks a person to, as a hasty one would: without importing anything.
	done() bool
	// workspaces returns the ids of those that hold its state, after checking what is particular to the subject.
	workspaces() []string
	remove()
}

// round is one subject's way to its state, through the faults of a plan.
type round struct {
	*site
	plan
	t      *testing.T
	seen   *tally
	name   string
	ledger string
	subject
	restarts int
	// firstState is how many states the site had acknowledged before the round.
	firstState int
	// These faults excuse the loss of what was not saved, and of what was not delivered.
	engineKilled, diskLost bool
}

func (s *site) play(t *testing.T, p plan, seen *tally) {
	t.Logf("-seed %d -round %d: %s", *seed, p.round, p)
	if s.agentDisk.unmounted != nil && slices.ContainsFunc(p.faults, func(k kind) bool { return k.fillsDisk }) {
		require.Empty(t, os.Getenv("CI"), "CI must be able to mount a small disk: %v", s.agentDisk.unmounted)
		t.Skipf("there is no disk that is safe to fill: %v", s.agentDisk.unmounted)
	}
	s.storeIn(t, p.inBucket)
	r := &round{site: s, plan: p, t: t, seen: seen, name: fmt.Sprint("round-", p.round), ledger: writeFile(t, "ledger", nil)}
	r.explainFailure()
	r.firstState = len(s.front.acknowledged())
	if p.stack {
		r.subject = &stack{round: r}
		seen.add("rounds with a Stack")
	} else {
		r.subject = newModule(r)
	}
	if p.inBucket {
		seen.add("rounds with a bucket")
	}
	if p.grows {
		r.create(true)
		r.awaitReady()
		r.strikeDuring(r.grow)
	} else {
		r.strikeDuring(func() { r.create(false) })
	}
	r.awaitReady()
	r.await(t, "the agents to deliver all that they have", func() bool {
		left, _ := filepath.Glob(filepath.Join(s.agentDisk.dir, "runs", "*"))
		spareLeft, _ := filepath.Glob(filepath.Join(s.spareDir, "runs", "*"))
		return len(left)+len(spareLeft) == 0
	})
	s.spare.killAll(t)

	s.checkAcknowledgedState(t, r.firstState)
	r.checkGuarantees()
	seen.add("rounds")
	r.remove()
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

func (r *round) awaitReady() {
	r.await(r.t, "all to be applied", func() bool {
		time.Sleep(5 * runnertest.Tick)
		return r.done()
	})
}

func (r *round) noteRestart(why string) {
	r.t.Log(why)
	r.seen.add("runs started by hand")
	r.restarts++
	require.LessOrEqual(r.t, r.restarts, 5, "runs go on failing after the faults are mended")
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
			r.t.Logf("the ledger: %v", r.made())
		}
	})
}
