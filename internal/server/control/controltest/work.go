package controltest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/control/session"
)

// Worker carries out one kind of background work.
type Worker[T river.JobArgs] = func(context.Context, *session.Service, *river.Job[T]) error

// Queued returns the work for a worker that has been committed since the last call.
func Queued[T river.JobArgs](w *World, _ Worker[T]) (all []T) {
	w.t.Helper()
	db, err := sql.Open("sqlite", w.database)
	require.NoError(w.t, err)
	defer db.Close()

	var zero T
	kind := zero.Kind()
	const query = "SELECT id, json(args) FROM river_job WHERE kind = ? AND id > ? ORDER BY id"
	rows, err := db.QueryContext(w.t.Context(), query, kind, w.seenWork[kind])
	require.NoError(w.t, err)
	defer rows.Close()
	for rows.Next() {
		var id int64
		var encoded []byte
		var work T
		require.NoError(w.t, rows.Scan(&id, &encoded))
		require.NoError(w.t, json.Unmarshal(encoded, &work))
		w.seenWork[kind] = id
		all = append(all, work)
	}
	require.NoError(w.t, rows.Err())
	return all
}

// Work has a worker carry out what is Queued for it.
func Work[T river.JobArgs](w *World, worker Worker[T]) {
	w.t.Helper()
	for _, work := range Queued(w, worker) {
		job := &river.Job[T]{JobRow: &rivertype.JobRow{Attempt: 1, MaxAttempts: 1}, Args: work}
		require.NoError(w.t, worker(w.t.Context(), w.Service, job))
	}
}

// Query runs SQL on the database as its administrator would, to damage a row or to count some. It returns the first number, if any.
func (w *World) Query(statement string, args ...any) (number int) {
	w.t.Helper()
	db, err := sql.Open("sqlite", w.database)
	require.NoError(w.t, err)
	defer db.Close()
	if err := db.QueryRowContext(w.t.Context(), statement, args...).Scan(&number); !errors.Is(err, sql.ErrNoRows) {
		require.NoError(w.t, err)
	}
	return number
}
