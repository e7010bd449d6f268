package dispatch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/store"
)

// turns gives a pool's waiting jobs in a fair order. The next is of the organization that holds the fewest agents, or
// else was served longest ago, and within it of the project of which the same is true. A project's jobs keep their order.
type turns struct {
	service *session.Service
	poolID  string
	// waiting has the projects with jobs, the one that has waited longest first.
	waiting []*projectQueue
}

type projectQueue struct {
	id                string
	own, organization *share
	// jobs are read when the project's first turn comes.
	jobs []string
	read bool
}

// share is what an organization or a project has had of a pool.
type share struct{ held, lastTurn int64 }

func (s *share) compare(other *share) int {
	return cmp.Or(cmp.Compare(s.held, other.held), cmp.Compare(s.lastTurn, other.lastTurn))
}

func (s *share) add(held, turn int64) {
	s.held += held
	s.lastTurn = max(s.lastTurn, turn)
}

func readTurns(ctx context.Context, c *session.Service, poolID string) (*turns, error) {
	var projects []store.PoolShare
	if err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		projects, err = tx.PoolShares(poolID)
		return err
	}); err != nil {
		return nil, err
	}
	t := &turns{service: c, poolID: poolID}
	organizations := map[string]*share{}
	for _, p := range projects {
		if organizations[p.Organization] == nil {
			organizations[p.Organization] = &share{}
		}
		organization := organizations[p.Organization]
		organization.add(p.Held, p.LastTurn)
		if p.Waits {
			t.waiting = append(t.waiting, &projectQueue{id: p.ProjectID, own: &share{p.Held, p.LastTurn}, organization: organization})
		}
	}
	return t, nil
}

// next returns the id of a job, or "" when none is left. It counts the job as claimed, by this agent or by another.
func (t *turns) next(ctx context.Context) (string, error) {
	for len(t.waiting) > 0 {
		queue := slices.MinFunc(t.waiting, func(a, b *projectQueue) int {
			return cmp.Or(a.organization.compare(b.organization), a.own.compare(b.own))
		})
		if !queue.read {
			if err := t.service.Store.View(ctx, func(tx *store.Tx) (err error) {
				queue.jobs, err = tx.WaitingJobs(t.poolID, queue.id, claimWindow)
				return err
			}); err != nil {
				return "", err
			}
			queue.read = true
		}
		if len(queue.jobs) == 0 {
			t.waiting = slices.DeleteFunc(t.waiting, func(other *projectQueue) bool { return other == queue })
			continue
		}
		id := queue.jobs[0]
		queue.jobs = queue.jobs[1:]
		queue.organization.add(1, math.MaxInt64)
		queue.own.add(1, math.MaxInt64)
		return id, nil
	}
	return "", nil
}
