package control

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
)

const (
	sweepInterval = 10 * time.Minute
	// prunedAtOnce keeps each transaction short.
	prunedAtOnce = 20
)

type sweepWork struct{}

func (sweepWork) Kind() string { return "sweep" }

// sweep removes what nobody can ask for any more, and what is past its retention.
func sweep(ctx context.Context, c *session.Service, _ *river.Job[sweepWork]) error {
	err := c.Update(ctx, session.TheServer, func(s *session.Session) error {
		yesterday := s.Now.Add(-24 * time.Hour)
		if err := s.Tx.DeleteStaleUploads(yesterday); err != nil {
			return err
		}
		if err := s.Tx.DeleteGoneAgents(yesterday); err != nil {
			return err
		}
		return s.Tx.DeleteSpentTokens(s.Now)
	})
	for more := c.Config.Retention > 0; more && err == nil; {
		err = c.Update(ctx, session.TheServer, func(s *session.Session) error {
			found, err := s.Tx.UnprunedRuns(s.Now.Add(-c.Config.Retention), prunedAtOnce)
			if err != nil {
				return err
			}
			more = len(found) == prunedAtOnce
			for _, run := range found {
				if err := runs.Prune(trusted.Of(s), run); err != nil {
					return fmt.Errorf("pruning %s: %w", run.ID, err)
				}
			}
			return nil
		})
	}
	return err
}
