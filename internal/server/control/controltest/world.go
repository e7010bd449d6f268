// Package controltest runs the server's use cases without a server: on SQLite, with the real hooks and a fake clock.
// Nothing happens in the background. A test plays the agent, and carries out queued work, when it chooses to.
package controltest

import (
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/loam-iac/loam/internal/server/control"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

// What every World starts with.
const (
	Organization       = "acme"
	Lease              = time.Minute
	AssessmentInterval = 24 * time.Hour

	adminToken = "the administrator's token"
	agentToken = "the built-in pool's token"
)

// World is a server with one organization.
type World struct {
	Service *session.Service
	Clock   *clocktesting.FakeClock
	// Admin is the server's administrator.
	Admin Caller

	t        *testing.T
	database string
	// seenEvents and seenWork are how far Audit and Queued have read.
	seenEvents int
	seenWork   map[string]int64
}

// New returns a World that lasts until the test ends.
func New(t *testing.T) *World {
	t.Helper()
	w := &World{
		Clock: clocktesting.NewFakeClock(time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)),
		t:     t, database: filepath.Join(t.TempDir(), "loam.db"), seenWork: map[string]int64{},
	}
	storetest.Migrated(t, w.database)
	logger := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), store.Options{
		SQLitePath: w.database, Logger: logger,
		MasterKey: func(bool) (string, error) { return "an encryption key of at least thirty-two characters", nil },
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })

	w.Service = control.New(db, session.Config{
		DefaultEngineVersion: "latest", Lease: Lease, AssessmentInterval: AssessmentInterval,
		BaseURL: "https://loam.example.com", Logger: logger, Clock: w.Clock.Now,
	})
	_, err = control.SetUp(t.Context(), w.Service, control.Bootstrap{
		AdminToken: adminToken, AgentToken: agentToken, Organization: Organization,
	})
	require.NoError(t, err)
	w.Admin = w.Bearer(adminToken)
	return w
}

// Set returns an edit that replaces all of a draft.
func Set[T any](value T) session.Edit[T] {
	return func(draft *T) error {
		*draft = value
		return nil
	}
}

// Change returns an edit that makes some changes to a draft, or none.
func Change[T any](changes ...func(*T)) session.Edit[T] {
	return func(draft *T) error {
		for _, change := range changes {
			change(draft)
		}
		return nil
	}
}

// Err keeps only the error of a use case that also returns a result.
func Err[T any](_ T, err error) error { return err }
