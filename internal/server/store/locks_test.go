package store_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

// hold keeps a lock until the returned function is called.
func (s *site) hold(lock store.Lock) (release func()) {
	held, released, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- s.UpdateUnder(s.t.Context(), lock, func(*store.Tx) error {
			close(held)
			<-released
			return nil
		})
	}()
	<-held
	return func() {
		close(released)
		require.NoError(s.t, <-done)
	}
}

// count adds one to a workspace's sequence, by reading and then writing it.
func count(id string) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		w, err := store.Workspaces.Get(tx, id)
		if err != nil {
			return err
		}
		w.NextSequence()
		return store.Workspaces.Update(tx, w)
	}
}

func (s *site) awaitWaiters(want int) {
	s.t.Helper()
	db := direct(s.t, s.options)
	require.Eventually(s.t, func() bool {
		var waiting int
		const waiters = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
		return db.QueryRow(waiters).Scan(&waiting) == nil && waiting == want
	}, time.Minute, 5*time.Millisecond)
}

func TestHeldRootStallsNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, optionsFor(t, storetest.Postgres(t)))
	release := s.hold(store.RootOf("ws-a"))
	var waiters errgroup.Group
	for range 40 {
		waiters.Go(func() error { return s.UpdateUnder(t.Context(), store.RootOf("ws-a"), count("ws-a")) })
	}
	s.awaitWaiters(1)
	require.NoError(t, s.UpdateUnder(t.Context(), store.RootOf("ws-b"), count("ws-b")))
	s.requireHolds(s.keep("ws-b", threeParts, nil), threeParts)

	waiters.Go(func() error { return s.Update(t.Context(), count("ws-a")) })
	s.awaitWaiters(2)
	require.NoError(t, s.Ping(t.Context()))
	must(s.Upload(t.Context(), bytes.NewReader(threeParts), time.Now()))
	release()
	require.NoError(t, waiters.Wait())
	require.NoError(t, s.View(t.Context(), func(tx *store.Tx) error {
		require.EqualValues(t, 41, must(store.Workspaces.Get(tx, "ws-a")).Sequence)
		return nil
	}))
}

func TestEachLockKeepsOthersOutUntilTheyGiveUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, optionsFor(t, storetest.Postgres(t)))
	other := s.with("", "")
	require.NoError(t, s.Update(t.Context(), func(tx *store.Tx) error {
		for _, w := range []*model.Workspace{{ID: "st-1", StackID: "st-1"}, {ID: "st-2", StackID: "st-2"}, {ID: "ws-part", StackID: "st-1"}} {
			w.Name, w.Organization, w.ProjectID = w.ID, "acme", "prj-1"
			require.NoError(t, store.Workspaces.Insert(tx, w))
		}
		require.NoError(t, tx.InsertRun(&model.Run{ID: "run-1", Organization: "acme", WorkspaceID: "ws-part"}))
		return store.RunTriggers.Insert(tx, &model.RunTrigger{ID: "rt-1", SourceID: "ws-a", WorkspaceID: "ws-b"})
	}))
	for _, c := range []struct{ held, wanted store.Lock }{
		{store.Exclusive, store.NoRoot},
		{store.NoRoot, store.Exclusive},
		{store.RootOf("run-1"), store.RootOf("st-1")},
		{store.RootOf("ws-a").AndFollowers(), store.RootOf("ws-b")},
		{store.RootOf("st-1").AndProjectStacks(), store.RootOf("st-2")},
	} {
		release := s.hold(c.held)
		request, giveUp := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- other.UpdateUnder(request, c.wanted, func(*store.Tx) error { return nil }) }()
		s.awaitWaiters(1)
		giveUp()
		require.ErrorIs(t, <-ended, context.Canceled)
		release()
		s.awaitWaiters(0)
	}
}

func TestAgentsRowIsItsLock(t *testing.T) {
	t.Parallel()
	s := newSite(t, optionsFor(t, storetest.Postgres(t)))
	require.NoError(t, s.Update(t.Context(), func(tx *store.Tx) error {
		require.NoError(t, store.AgentPools.Insert(tx, &model.AgentPool{ID: "apool-1"}))
		return store.Agents.Insert(tx, &model.Agent{ID: "agent-1", PoolID: "apool-1"})
	}))
	var second errgroup.Group
	require.NoError(t, s.UpdateUnder(t.Context(), store.RootOf("ws-a"), func(tx *store.Tx) error {
		must(tx.LockAgent("agent-1"))
		second.Go(func() error {
			return s.UpdateUnder(t.Context(), store.RootOf("ws-b"), func(tx *store.Tx) error {
				_, err := tx.LockAgent("agent-1")
				return err
			})
		})
		s.awaitWaiters(1)
		return nil
	}))
	require.NoError(t, second.Wait())
}

func TestWriteThatStraysFromItsLockFails(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		s := newSite(t, optionsFor(t, address))
		theirs := s.keep("ws-b", nil, nil)
		for name, write := range map[string]func(*store.Tx) error{
			"an update": count("ws-b"),
			"an insert": func(tx *store.Tx) error {
				return tx.InsertRun(&model.Run{ID: "run-1", Organization: "acme", WorkspaceID: "ws-b"})
			},
			"a delete": func(tx *store.Tx) error { return store.Blobs.Delete(tx, theirs.ID) },
			"no root's row": func(tx *store.Tx) error {
				return store.Blobs.Insert(tx, &store.Blob{ID: "blob-1", Organization: "acme"})
			},
			"no root's table":  func(tx *store.Tx) error { return store.Organizations.Insert(tx, organization("other")) },
			"a bare statement": func(tx *store.Tx) error { return tx.MarkWorkspacesRestored() },
		} {
			require.ErrorContains(t, s.UpdateUnder(t.Context(), store.RootOf("ws-a"), write), "a write that holds only [ws-a]", name)
		}
	})
}
