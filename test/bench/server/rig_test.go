//go:build bench

// Package server_test measures the built "loam server", on both databases.
package server_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/store/storetest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	org        = "default"
	adminToken = "administrator"
	agentToken = "agent-token"
	key        = "an encryption key of at least thirty-two characters"
)

// eachDatabase gives the address of a new PostgreSQL database, or none for SQLite, on each call of fresh.
func eachDatabase(b *testing.B, measure func(b *testing.B, loam string, fresh func() string)) {
	loam := testtools.BuildLoam(b)
	b.Run("SQLite", func(b *testing.B) { measure(b, loam, func() string { return "" }) })
	b.Run("PostgreSQL", func(b *testing.B) { measure(b, loam, func() string { return storetest.Postgres(b) }) })
}

// server is a running process.
type server struct {
	b    *testing.B
	url  string
	dir  string
	pid  int
	http *http.Client
	api  *tfe.Client
}

func start(b *testing.B, loam, dir, database string, flags ...string) *server {
	address := operatortest.FreeAddress(b)
	cmd := exec.Command(loam, "server", "--data-dir", dir, "--listen", address, "--database", database, "--rate-limit", "0",
		"--lease-duration", "10m")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{
		"LOAM_ADMIN_TOKEN=" + adminToken, "LOAM_AGENT_TOKEN=" + agentToken, "LOAM_ENCRYPTION_KEY=" + key, "LOAM_ORGANIZATION=" + org,
	}
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	s := &server{b: b, url: "https://" + address, dir: dir, pid: cmd.Process.Pid}
	require.EventuallyWithT(b, func(c *assert.CollectT) {
		roots, err := cert.NewPool(filepath.Join(dir, "ca.pem"))
		require.NoError(c, err)
		s.http = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 100}}
		s.api, err = tfe.NewClient(&tfe.Config{Address: s.url, Token: adminToken, HTTPClient: s.http})
		require.NoError(c, err)
	}, time.Minute, 50*time.Millisecond)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// call makes a request, and decodes its answer if it has one and into is not nil.
func (s *server) call(ctx context.Context, token, route string, body io.Reader, into any) error {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(ctx, method, s.url+path, body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // Only the console looks at it.
	response, err := s.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s answered %s: %s", route, response.Status, must(io.ReadAll(response.Body)))
	case into == nil || response.StatusCode == http.StatusNoContent:
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	return json.NewDecoder(response.Body).Decode(into)
}

// asAgent calls a route of the agents' protocol. A reader is sent as it is, and anything else as JSON.
func (s *server) asAgent(token, route string, body, into any) {
	content, isReader := body.(io.Reader)
	if !isReader {
		content = bytes.NewReader(must(json.Marshal(body)))
	}
	require.NoError(s.b, s.call(s.b.Context(), token, strings.Replace(route, " ", " "+agentproto.Prefix, 1), content, into))
}

// register returns the route at which a new agent claims.
func (s *server) register() string {
	var registered agentproto.Registered
	s.asAgent(agentToken, agentproto.RouteRegister, agentproto.Registration{Name: "measured"}, &registered)
	return strings.Replace(agentproto.RouteClaim, "{agent}", registered.AgentID, 1)
}

// begin claims a job and starts it.
func (s *server) begin(claim string) (job agentproto.Job) {
	s.asAgent(agentToken, claim, nil, &job)
	s.asAgent(job.Token, agentproto.RouteHeartbeat, agentproto.Heartbeat{}, nil)
	return job
}

func (s *server) finish(job agentproto.Job, hasChanges bool) {
	s.asAgent(job.Token, agentproto.RouteFinish, agentproto.Result{Outcome: agentproto.Succeeded, HasChanges: hasChanges}, nil)
}

// workspace makes one that has a configuration, and applies by itself.
func (s *server) workspace(name string) *tfe.Workspace {
	ctx := s.b.Context()
	workspace := must(s.api.Workspaces.Create(ctx, org, tfe.WorkspaceCreateOptions{Name: &name, AutoApply: new(true)}))
	version := must(s.api.ConfigurationVersions.Create(ctx, workspace.ID, tfe.ConfigurationVersionCreateOptions{AutoQueueRuns: new(false)}))
	archive := must(tfeclient.Pack(map[string][]byte{"main.tf": nil}, time.Time{}))
	require.NoError(s.b, s.api.ConfigurationVersions.UploadTarGzip(ctx, version.UploadURL, bytes.NewReader(archive)))
	return workspace
}

func (s *server) run(workspace *tfe.Workspace, planOnly bool) *tfe.Run {
	return must(s.api.Runs.Create(s.b.Context(), tfe.RunCreateOptions{Workspace: workspace, PlanOnly: &planOnly}))
}
