package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// session is the dealings with the server over one claim of a job, by its worker or by whoever
// recovers it: the lease, what the job produces, and its end.
type session struct {
	server *client
	log    *slog.Logger
	record record
	outbox *outbox
	// keepDir is set when the run's directory holds the only copy of a state.
	keepDir bool

	// working ends, with a stop as its cause, when the engine must be interrupted.
	working   context.Context
	interrupt context.CancelCauseFunc
	// killed is closed when the engine must be killed, and engineDone once it can save nothing more.
	killed, engineDone chan struct{}
	kill               func()
}

func newSession(server *client, log *slog.Logger, r record) *session {
	s := &session{server: server, log: log.With("run", r.RunID), record: r, killed: make(chan struct{}), engineDone: make(chan struct{})}
	s.working, s.interrupt = context.WithCancelCause(context.Background())
	s.kill = sync.OnceFunc(func() { close(s.killed) })
	return s
}

// stop is why a job was cut short.
type stop struct {
	outcome agentproto.Outcome
	reason  string
}

func (s *stop) Error() string { return s.reason }

func abandon(format string, args ...any) *stop {
	return &stop{outcome: agentproto.Abandoned, reason: fmt.Sprintf(format, args...)}
}

// resultOf explains the error with which a job ended. An engine that finished despite an interrupt has succeeded.
func (s *session) resultOf(err error) agentproto.Result {
	if err == nil {
		return agentproto.Result{Outcome: agentproto.Succeeded}
	}
	if why, ok := errors.AsType[*stop](context.Cause(s.working)); ok {
		return agentproto.Result{Outcome: why.outcome, Error: why.reason}
	}
	return agentproto.Result{Outcome: agentproto.Errored, Error: err.Error()}
}

// conduct runs produce while delivering what it puts in the outbox, then ends the job and removes its
// directory. If ctx ends first, the directory stays for recoverJob.
func (s *session) conduct(ctx context.Context, dir *runDir, produce func() agentproto.Result) agentproto.Outcome {
	s.outbox = openOutbox(ctx, s.server, s.log, dir)
	result := produce()
	close(s.engineDone)
	s.record.Result = &result
	if err := dir.writeRecord(s.record); err != nil {
		s.log.Warn("could not note the job's result on disk", "error", err)
	}

	state, refusal := s.outbox.close()
	if ctx.Err() != nil {
		s.log.Warn("leaving the job for the next agent to deliver", "dir", dir.path)
		return result.Outcome
	}
	if state != nil {
		kept, err := dir.keepState(state)
		if err != nil {
			kept, s.keepDir = dir.scratch(), true
		}
		s.log.Error("the server refused the state", "error", refusal, "kept", kept)
		result.Outcome = agentproto.Errored
		result.Error = fmt.Sprintf("The server refused the state: %v. Agent %q keeps it at %s; push it from there before the next run.\n%s",
			refusal, s.record.Agent, kept, result.Error)
	}
	result.StateToFollow = s.keepDir
	if err := s.finish(ctx, result); s.keepDir || err != nil && !refused(err) {
		return result.Outcome
	}
	if err := dir.remove(); err != nil {
		s.log.Warn("could not remove the run's directory", "error", err)
	}
	return result.Outcome
}

func (s *session) finish(ctx context.Context, result agentproto.Result) error {
	err := retry(ctx, s.log, "ending the job", func() error {
		return s.server.call(ctx, request{route: agentproto.RouteFinish, in: jsonBody(result)})
	})
	if err != nil {
		s.log.Warn("the server did not take the job's result", "outcome", result.Outcome, "error", err)
	}
	return err
}
