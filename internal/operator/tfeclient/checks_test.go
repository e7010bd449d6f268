package tfeclient

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/check"
)

func TestChecksThatOnlyHCPTerraformHas(t *testing.T) {
	answers := map[string]string{
		"ping": "",
		"task-stages/ts-1": `{"data": {"type": "task-stages", "id": "ts-1", "relationships": {"task-results": {"data": [
			{"type": "task-results", "id": "a"}, {"type": "task-results", "id": "b"}]}}}, "included": [
			{"type": "task-results", "id": "a", "attributes": {"task-name": "scan", "status": "failed", "message": "An open port",
				"workspace-task-enforcement-level": "advisory"}},
			{"type": "task-results", "id": "b", "attributes": {"task-name": "audit", "status": "errored",
				"workspace-task-enforcement-level": "mandatory"}}]}`,
		"policy-checks/pc-1": `{"data": {"type": "policy-checks", "id": "pc-1", "attributes": {"result": {"soft-failed": 2}}}}`,
		"cost-estimates/ce-1": `{"data": {"type": "cost-estimates", "id": "ce-1", "attributes": {"status": "finished",
			"prior-monthly-cost": "10.5", "proposed-monthly-cost": "30", "unmatched-resources-count": 3}}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(answers[strings.TrimPrefix(r.URL.Path, tfe.DefaultBasePath)]))
	}))
	defer server.Close()
	pool, err := NewPool(Options{Address: server.URL})
	require.NoError(t, err)
	client, err := pool.Get(t.Context(), "token")
	require.NoError(t, err)

	found, err := client.Checks(t.Context(), &tfe.Run{
		TaskStages: []*tfe.TaskStage{{ID: "ts-1"}}, PolicyChecks: []*tfe.PolicyCheck{{ID: "pc-1"}}, CostEstimate: &tfe.CostEstimate{ID: "ce-1"},
	})
	require.NoError(t, err)
	require.Equal(t, []check.Result{
		{Check: "run task scan", Enforcement: check.Advisory, Status: check.Failed, Findings: []check.Finding{{Message: "An open port"}}},
		{Check: "run task audit", Enforcement: check.Mandatory, Status: check.Errored, Reason: "errored"},
		{Check: check.KindPolicy, Name: "Sentinel", Enforcement: check.Mandatory, Status: check.Failed, Findings: []check.Finding{
			{Message: "Policies that failed: 0 hard-mandatory, 2 soft-mandatory, 0 advisory"},
		}},
	}, found.Results)
	require.Equal(t, []any{10.5, 30.0, 3}, []any{found.Cost.Before, found.Cost.After, found.Unpriced})
}
