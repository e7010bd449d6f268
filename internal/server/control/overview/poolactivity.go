package overview

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// PoolLoad is a pool's queue and capacity at their highest within one stretch of time.
type PoolLoad struct{ Queued, Running, Agents int }

// PoolJob is a job with its run, which is nil if the caller may not read it.
type PoolJob struct {
	*model.Job
	Run *RunSummary
}

// PoolActivity is what a pool is doing, and did of late.
type PoolActivity struct {
	// Agents has the connected ones, and then some that have gone.
	Agents []*model.Agent
	// Jobs has the running ones, then the queued, then those that ended last.
	Jobs []PoolJob
	Now  PoolLoad
	// History divides the span evenly.
	History []PoolLoad
}

const (
	mostGoneAgents = 10
	mostPoolJobs   = 50
	poolStretches  = 60
)

// ActivityOf looks back over a span of time, which may be zero.
func ActivityOf(s *session.Session, poolID string, span time.Duration) (a PoolActivity, err error) {
	if _, err := pools.Get(s, poolID); err != nil {
		return a, err
	}
	since := s.Now.Add(-span)
	agents, err := s.Tx.AgentsPresentSince(poolID, since)
	if err != nil {
		return a, err
	}
	open, err := s.Tx.OpenJobs(poolID)
	if err != nil {
		return a, err
	}
	ended, err := s.Tx.JobsEndedSince(poolID, since)
	if err != nil {
		return a, err
	}
	slices.SortStableFunc(open, func(a, b *model.Job) int { return cmp.Compare(b.Status, a.Status) })
	jobs := slices.Concat(open, ended)
	var queued, running, connected []period
	for _, job := range jobs {
		if job.Status == model.JobQueued || job.StartedAt.IsZero() {
			queued = append(queued, period{job.QueuedAt, job.EndedAt})
		} else {
			queued, running = append(queued, period{job.QueuedAt, job.StartedAt}), append(running, period{job.StartedAt, job.EndedAt})
		}
	}
	var gone []*model.Agent
	for _, agent := range agents {
		if agent.Connected() {
			a.Agents, connected = append(a.Agents, agent), append(connected, period{from: agent.RegisteredAt})
		} else {
			gone, connected = append(gone, agent), append(connected, period{agent.RegisteredAt, agent.LastPingAt})
		}
	}
	a.Agents = append(a.Agents, gone[:min(len(gone), mostGoneAgents)]...)
	a.Now = PoolLoad{countOpen(queued), countOpen(running), countOpen(connected)}
	if span == 0 {
		return a, nil
	}
	q := peaks(queued, since, span)
	r := peaks(running, since, span)
	c := peaks(connected, since, span)
	for i := range poolStretches {
		a.History = append(a.History, PoolLoad{q[i], r[i], c[i]})
	}
	for _, job := range jobs[:min(len(jobs), max(mostPoolJobs, a.Now.Running))] {
		run, err := SummarizeRun(s, job.RunID)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return a, err
		}
		a.Jobs = append(a.Jobs, PoolJob{job, run})
	}
	return a, nil
}

// period has not ended if until is zero.
type period struct{ from, until time.Time }

func countOpen(periods []period) (n int) {
	for _, p := range periods {
		if p.until.IsZero() {
			n++
		}
	}
	return n
}

// peaks returns the most periods that overlap in each stretch.
func peaks(periods []period, since time.Time, span time.Duration) (most [poolStretches]int) {
	type step struct {
		at time.Duration
		by int
	}
	var steps []step
	for _, p := range periods {
		steps = append(steps, step{p.from.Sub(since), 1})
		if !p.until.IsZero() {
			steps = append(steps, step{p.until.Sub(since), -1})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), a.by-b.by) })
	level, stretch := 0, span/poolStretches
	for i := range most {
		for ; len(steps) > 0 && steps[0].at <= time.Duration(i)*stretch; steps = steps[1:] {
			level += steps[0].by
		}
		for most[i] = level; len(steps) > 0 && steps[0].at <= time.Duration(i+1)*stretch; steps = steps[1:] {
			level += steps[0].by
			most[i] = max(most[i], level)
		}
	}
	return most
}
