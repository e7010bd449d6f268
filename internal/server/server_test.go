package server_test

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server"
)

func TestRestartKeepsTheCAAndReplacesTokens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	workspace := w.workspace("web")
	w.pushState(workspace, 1, "a")
	sameDir := func(o *server.Options) { o.DataDir = w.DataDir }
	options := server.Options{DataDir: w.DataDir, Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}
	_, err := server.Open(w.ctx, options)
	require.ErrorContains(t, err, "another loam server is using")
	w.Stop()

	key := filepath.Join(w.DataDir, "encryption.key")
	saved := must(os.ReadFile(key))
	require.NoError(t, os.Remove(key))
	_, err = server.Open(w.ctx, options)
	require.ErrorContains(t, err, "set LOAM_ENCRYPTION_KEY or put back")
	require.NoFileExists(t, key)

	again := newWorld(t, sameDir, func(o *server.Options) { o.AdminToken, o.EncryptionKey = "a-rotated-token", string(saved)+"\r\n" })
	require.Equal(t, stateWith(1, "a"), again.currentState(workspace))
	again.HTTP = w.HTTP
	status, _ := again.send(w.Token, "GET /api/v2/organizations", nil)
	require.Equal(t, http.StatusUnauthorized, status)
	w.HTTP.CloseIdleConnections()
}

func TestProbesAndMetrics(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		w.run(w.workspace("private-name"))
		w.expect("", "GET /healthz", nil, nil)
		w.expect("", "GET /readyz", nil, nil)
		_, metrics := w.send("", "GET /metrics", nil)
		require.Contains(t, metrics, `loam_server_runs{status="plan_queued"} 1`)
		require.Contains(t, metrics, `loam_server_request_duration_seconds_count{code="201",route="POST /api/v2/runs"} 1`)
		require.Regexp(t, `loam_server_queue_age_seconds \d+\.\d`, metrics)
		require.Contains(t, metrics, `loam_server_oldest_run_age_seconds{phase="apply"} 0`)
		require.NotContains(t, metrics, "private-name")
	})
}

func TestExternalURLIsInLinksAndJobs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := w.run(w.workspace("web"))
	w.Stop()
	w = newWorld(t, func(o *server.Options) { o.DataDir, o.ExternalURL = w.DataDir, "https://loam.example.com/" })
	require.True(t, strings.HasPrefix(must(w.api.Plans.Read(w.ctx, run.Plan.ID)).LogReadURL, "https://loam.example.com/api/"))
	require.Equal(t, "loam.example.com", w.agent().claim().ExternalHost)
}
