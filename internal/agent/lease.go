package agent

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// start sends the first heartbeat, without which no engine may run.
func (s *session) start() error {
	directive, err := s.heartbeat(s.working, "")
	if err == nil {
		s.obey(directive)
	}
	return err
}

// holdLease renews the lease and obeys the server's directives until release is called. Only the server's
// own word interrupts the engine: while the server cannot be reached, the job goes on.
func (s *session) holdLease(ctx context.Context) (release func()) {
	ctx, release = context.WithCancel(ctx)
	go func() {
		for seen := agentproto.Continue; seen != agentproto.Kill; {
			directive, err := s.heartbeat(ctx, seen)
			if refused(err) {
				// The workspace may be another run's by now, and two engines must not write to it.
				s.interrupt(abandon("agent %q lost its lease: %v", s.record.Agent, err))
			}
			if err != nil {
				return
			}
			s.obey(directive)
			seen = directive
		}
	}()
	return release
}

func (s *session) heartbeat(ctx context.Context, seen agentproto.Directive) (agentproto.Directive, error) {
	var order agentproto.Order
	err := retry(ctx, s.log, "renewing the lease", func() error {
		return s.server.call(ctx, request{
			route: agentproto.RouteHeartbeat, in: jsonBody(agentproto.Heartbeat{Seen: seen}), out: decodeInto(&order),
			timeout: max(time.Duration(s.record.LeaseSeconds)*time.Second/2, 5*time.Second),
		})
	})
	return order.Directive, err
}

func (s *session) obey(directive agentproto.Directive) {
	switch directive {
	case agentproto.Interrupt:
		s.interrupt(&stop{outcome: agentproto.Canceled, reason: "the run was canceled"})
	case agentproto.Kill:
		s.interrupt(&stop{outcome: agentproto.Canceled, reason: "the run was force-canceled"})
		s.kill()
	}
}
