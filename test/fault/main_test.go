// Package fault runs real applies through the built binary while it kills processes, breaks connections and
// fills disks. After each round it holds loam's guarantees against what the applies really made.
package fault

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

var (
	seed   = flag.Uint64("seed", 1, "decides every round's faults")
	rounds = flag.Int("rounds", len(kinds), "how many rounds to run; by default one for each kind of fault")
	only   = flag.Int("round", 0, "run this round alone")
	sites  = flag.Int("sites", 2, "how many rounds to run side by side on each database")
	binary = flag.String("loam", "", "the absolute path of the binary to test; by default it is built")
)

// roundsPerSite keeps a site's database within its disk.
const roundsPerSite = 100

func TestMain(m *testing.M) {
	enterMountNamespace()
	operatortest.Main(m)
}

func TestFaults(t *testing.T) {
	if *binary == "" {
		*binary = testtools.BuildLoam(t)
	}
	cluster, seen := operatortest.Cluster(t), &tally{counts: map[string]int{}}
	var running sync.WaitGroup
	for _, db := range []database{postgres, sqlite} {
		queue := queueFor(db)
		for range min(*sites, len(queue)) {
			running.Go(func() {
				// What a failed round leaves behind would mislead the next, so that gets a new site.
				for first := range queue {
					t.Run(fmt.Sprint(db, " from ", first.round), func(t *testing.T) {
						s := newSite(t, cluster, db)
						defer s.checkAcknowledgedState(t, 0)
						for p, more, n := first, true, 1; more; n++ {
							if !t.Run(fmt.Sprint("round ", p.round), func(t *testing.T) { s.play(t, p, seen) }) || n == roundsPerSite {
								return
							}
							p, more = <-queue
						}
					})
				}
			})
		}
	}
	running.Wait()
	for _, what := range slices.Sorted(maps.Keys(seen.counts)) {
		t.Logf("%5d %s", seen.counts[what], what)
	}
}

func queueFor(db database) <-chan plan {
	queue := make(chan plan, max(*rounds, 1))
	defer close(queue)
	first, last := 1, *rounds
	if *only > 0 {
		first, last = *only, *only
	}
	for round := first; round <= last; round++ {
		if p := planRound(*seed, round); p.database == db {
			queue <- p
		}
	}
	return queue
}

// tally counts what the rounds came to, which shows whether the faults did any harm.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

func TestSeedDecidesTheFaults(t *testing.T) {
	describe := func(seed uint64) (plans []string) {
		for round := 1; round <= 100; round++ {
			plans = append(plans, planRound(seed, round).String())
		}
		return plans
	}
	require.Equal(t, describe(1), describe(1))
	require.NotEqual(t, describe(1), describe(2))
}
