package plan_test

import (
	"encoding/json"
	"fmt"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/plan"
)

// factsOf reads a Stack whose components all use the module ./m, and of which nothing exists yet.
func factsOf(t require.TestingT, components string) plan.Facts {
	stack, err := config.Load(fstest.MapFS{
		"main.tfcomponent.hcl": {Data: []byte(`required_providers { p = { source = "test/p" } }` + "\n" + components)},
		"main.tfdeploy.hcl":    {Data: []byte(`deployment "dev" {}`)},
		"m/main.tf":            {Data: []byte("variable \"in\" { default = null }\noutput \"out\" { value = 1 }")},
	}, ".")
	require.NoError(t, err)
	inputs, err := stack.Inputs(stack.Deployments[0], nil, nil)
	require.NoError(t, err)
	return plan.Facts{Stack: stack, Deployment: stack.Deployments[0], Inputs: inputs, Stored: map[string]plan.Stored{}}
}

func outputs(text string) map[string]work.Value {
	return map[string]work.Value{"out": {Value: fmt.Appendf(nil, "%q", text), Type: json.RawMessage(`"string"`)}}
}

// reloaded is the progress as a server has it after it was stored.
func reloaded(t require.TestingT, p *plan.Progress) (again *plan.Progress) {
	text, err := json.Marshal(p)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &again))
	return again
}
