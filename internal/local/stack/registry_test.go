package stack

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

func TestRegistrySourceGetsTheNewestVersionThatFits(t *testing.T) {
	registry, trust := runnertest.Registry(t, func(version string) string { return fmt.Sprintf(`output "version" { value = %q }`, version) })
	s := newStack(t, `
-- main.tfcomponent.hcl --
component "a" {
  source  = "`+registry+`"
  version = "~> 1.0"
}
output "version" { value = component.a.version }
`)
	s.env = []string{trust}
	require.Equal(t, `"1.2.0"`, s.run(auto).output("version"))
}
