package e2e

import (
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator/operatortest"
)

func TestAgentUsesTheProxy(t *testing.T) {
	t.Parallel()
	asked := operatortest.NewLog(t, "proxy")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = asked.Write([]byte(r.Method + " " + r.Host))
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	operatortest.StartProcess(t, []string{loamBinary(), "agent"}, "TFC_ADDRESS=https://loam.localhost:1",
		"TFC_AGENT_TOKEN=unused", "HTTPS_PROXY="+proxy.URL)
	bareShell(t).eventually(func(c *assert.CollectT) { assert.Contains(c, asked.String(), "CONNECT loam.localhost:1") })
}

func TestSecondSignalInterruptsTheEngine(t *testing.T) {
	t.Parallel()
	s := sharedShell(t)
	api := s.api()
	pool, err := api.AgentPools.Create(t.Context(), agenttest.Organization, tfe.AgentPoolCreateOptions{Name: new("by-hand")})
	require.NoError(t, err)
	token, err := api.AgentTokens.Create(t.Context(), pool.ID, tfe.AgentTokenCreateOptions{Description: new("by-hand")})
	require.NoError(t, err)
	agent := operatortest.StartProcess(t, []string{loamBinary(), "agent"},
		"TFC_ADDRESS="+s.getenv("TFE_ADDRESS"), "TFC_AGENT_TOKEN="+token.Token, "SSL_CERT_FILE="+s.getenv("SSL_CERT_FILE"))
	gate := runnertest.NewGate(t)
	workspace := agenttest.NewWorkspace(t, api, "by-hand", pool.ID, gate.Apply())
	run := workspace.Run()
	gate.Reached(t)

	require.NoError(t, agent.Signal(syscall.SIGINT))
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, agent.Log.String(), "stopping once the job has ended") })
	require.NoError(t, agent.Signal(syscall.SIGINT))
	workspace.Await(run, tfe.RunErrored)
	require.Contains(t, workspace.Log(run), "was told to stop at once")
	require.Len(t, workspace.Resources(), 2)
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, agent.Log.String(), "deregistered") })
	require.NotContains(t, agent.Log.String(), token.Token)
}
