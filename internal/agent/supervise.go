package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// maxStopMargin is the most time that is set aside, of the grace period, for the engine to stop.
const maxStopMargin = 2 * time.Minute

// interruptAfter is how much of a grace period a job may use before its engine is interrupted.
func interruptAfter(grace time.Duration) time.Duration { return grace - min(grace/2, maxStopMargin) }

// supervise has a worker carry out the job, and returns when it has ended, even if ctx ends first.
func (a *agent) supervise(ctx context.Context, job *agentproto.Job) error {
	log := a.log.With("run", job.RunID, "phase", job.Phase)
	log.Info("job claimed", "workspace", job.Organization+"/"+job.Workspace)
	// The worker may have died while it waited.
	if err := a.readyWorker(); err != nil {
		return err
	}
	worker, ended := a.worker, a.telemetry.jobStarted(ctx, job)
	// A worker that cannot be written to has died, and leaves no report.
	_ = json.NewEncoder(worker.orders).Encode(assignment{
		Address: a.server.address.String(), Agent: a.Name, DataDir: a.DataDir, Host: a.Host, Logging: a.Logging, Job: *job,
	})
	go a.drain(ctx, worker.exited, worker.orders)
	<-worker.exited

	var r report
	if json.Unmarshal(worker.output.Bytes(), &r) != nil {
		log.Error("the worker died", "error", worker.err)
		r.Outcome = agentproto.Abandoned
		a.recoverRun(context.WithoutCancel(ctx), job.RunID)
		a.endOrphans(job.RunID)
	}
	ended(r)
	log.Info("job ended", "outcome", r.Outcome)
	if r.Outcome == agentproto.Abandoned {
		// The job may be offered again at once, and fail the same way.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return nil
}

// endOrphans ends what a dead worker's run has left running, unless its engine may still have a state to save.
func (a *agent) endOrphans(runID string) {
	if _, err := os.Stat(filepath.Join(runsDir(a.DataDir), runID)); errors.Is(err, fs.ErrNotExist) {
		sandbox.EndChildren()
	}
}

// drain tells the worker to leave when a stopping agent can wait for it no longer.
func (a *agent) drain(ctx context.Context, exited <-chan struct{}, orders io.Writer) {
	select {
	case <-exited:
		return
	case <-ctx.Done():
	}
	a.log.Info("stopping once the job has ended")
	var deadline <-chan time.Time
	if a.GracePeriod > 0 {
		timer := a.Clock.NewTimer(interruptAfter(a.GracePeriod))
		defer timer.Stop()
		deadline = timer.C()
	}
	reason := "was told to stop at once"
	select {
	case <-exited:
		return
	case <-a.Hurry:
	case <-deadline:
		reason = fmt.Sprintf("was told to stop, and its grace period of %s was about to end", a.GracePeriod)
	}
	a.log.Warn("interrupting the job: the agent " + reason)
	_ = json.NewEncoder(orders).Encode(leaveOrder{Reason: reason}) // The worker may just have ended.
}
