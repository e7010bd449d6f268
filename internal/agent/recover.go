package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// recoverAll delivers what dead workers left in the data directory.
func (a *agent) recoverAll(ctx context.Context) {
	runs, err := os.ReadDir(runsDir(a.DataDir))
	if err != nil {
		a.log.Error("could not look for undelivered jobs", "error", err)
	}
	for _, run := range runs {
		if run.IsDir() {
			a.recoverRun(ctx, run.Name())
		}
	}
}

func (a *agent) recoverRun(ctx context.Context, runID string) {
	dir, err := lockRunDir(ctx, a.DataDir, runID, false)
	if errors.Is(err, errRunDirBusy) {
		return
	}
	var left record
	if err == nil {
		defer dir.unlock()
		left, err = dir.readRecord()
	}
	switch {
	case dir != nil && errors.Is(err, fs.ErrNotExist):
		err = dir.remove()
	case err != nil:
	case left.Address != a.server.address.String():
		err = fmt.Errorf("it is for %s; start an agent with that address and this data directory", left.Address)
	default:
		recoverJob(ctx, a.server, a.log, dir, left)
	}
	if err != nil {
		a.log.Error("could not recover a job", "run", runID, "error", err)
	}
}

// recoverJob does what the job's worker would have done, had it not died: it stops the engine if that
// still runs, and delivers the state and the result.
func recoverJob(ctx context.Context, server *client, log *slog.Logger, dir *runDir, left record) {
	s := newSession(server.withToken(left.Token), log, left)
	s.log.Info("recovering a job whose worker has died")
	defer s.holdLease(ctx)()
	remains, err := runner.Salvage(ctx, dir.scratch())
	if err != nil {
		s.log.Error("could not read what the job left", "dir", dir.path, "error", err)
		return
	}
	s.conduct(ctx, dir, func() agentproto.Result {
		if remains.State != nil {
			s.outbox.addState(remains.State)
		}
		for _, step := range remains.Progress {
			s.outbox.addProgress(step)
		}
		if left.Result != nil {
			return *left.Result
		}
		return agentproto.Result{Outcome: agentproto.Abandoned, Error: fmt.Sprintf("the worker process of agent %q died", left.Agent)}
	})
}
