package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func TestMovesAndForgetsAreCounted(t *testing.T) {
	t.Parallel()
	const state = `{"version": 4, "serial": 1, "lineage": "l", "terraform_version": "1.5.0", "resources": [
	{"mode": "managed", "type": "terraform_data", "name": "old", "provider": "provider[\"terraform.io/builtin/terraform\"]",
	 "instances": [{"schema_version": 0, "attributes": {"id": "1"}}]},
	{"mode": "managed", "type": "terraform_data", "name": "dropped", "provider": "provider[\"terraform.io/builtin/terraform\"]",
	 "instances": [{"schema_version": 0, "attributes": {"id": "2"}}]}]}`
	config := files{"main.tf": `
resource "terraform_data" "new" {}
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
removed {
  from = terraform_data.dropped
  lifecycle { destroy = false }
}`}
	for _, engine := range []EngineRequest{tofu, terraform} {
		t.Run(engine.Name, func(t *testing.T) {
			t.Parallel()
			run := newTestRun(t, testHost(t), Spec{}, config)
			plan := run.mustPlan(PlanRequest{Engine: engine, State: []byte(state)})
			require.True(t, plan.HasChanges)
			require.Equal(t, loamapi.Changes{Move: 1, Forget: 1}, plan.Changes)
			require.Equal(t, plan.Changes, run.elsewhere().mustApply([]byte(state)))
		})
	}
}
