package e2e

import (
	"fmt"
	"testing"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
)

func TestRemoteBackendShowsChecksAndCannotOverrideThem(t *testing.T) {
	eachEngine(t, "judged", func(t *testing.T, c terminal, name string) {
		c.write("main.tf", twoThings)
		c.use(`backend "remote"`, fmt.Sprintf("name = %q", name))
		c.do("init")
		require.Contains(t, c.fail(c.argv("plan", "-var", "word=bad")...), "Run variables are currently not supported")
		c.apply(policySet(name,
			"overridable: true, workspaces: [{name: %s}], checks: {cost: {priceLists: [prices.json]}}, files: {prices.json: %q, main.rego: %q}",
			name, checktest.PriceList(t, "AmazonEC2", checktest.EC2Prices()...),
			"package terraform\ndeny contains \"a bad word\" if input.variables.word.value == \"bad\""))
		c.wait("policyset/"+name, "condition=Ready")
		require.Regexp(t, `(?s)Nothing blocks this plan.*Resources: 2 of 2 estimated.*Apply complete!`, c.do("apply", "-auto-approve"))

		c.write("word.auto.tfvars", `word = "bad"`)
		out, err := c.answer("", "apply", "-auto-approve")
		require.Contains(t, out, "A mandatory check blocks this plan")
		require.Error(t, err, "nothing was applied: %s", out)
		run, err := c.api().Runs.Read(t.Context(), c.workspace(name).CurrentRun.ID)
		require.NoError(t, err)
		require.Equal(t, tfe.RunPostPlanAwaitingDecision, run.Status)
	})
}
