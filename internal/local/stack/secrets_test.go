package stack

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/stack/plan"
)

// A provider's copy of a secret has no mark, as with the output of terraform_data. The Stack must put that back,
// whether it has the output from a plan or from a state, and only on the part that is secret.
func TestASecretStaysHiddenThroughCopiesAndRotations(t *testing.T) {
	s := newStack(t, `
-- main.tfcomponent.hcl --
variable "password" {
  type      = string
  sensitive = true
}
component "source" {
  source = "./echo"
  inputs = { in = { db = { user = "the-user", password = var.password } } }
}
component "user" {
  source   = "./user"
  for_each = component.source.later
  inputs   = { logins = component.source.later, shouted = upper(each.value.password) }
}
output "copy" { value = base64encode(component.source.later.db.password) }
output "derived" { value = component.user["db"].derived }
output "user" { value = component.source.later.db.user }
-- user/main.tf --
variable "logins" {}
variable "shouted" {}
resource "terraform_data" "each" {
  for_each         = var.logins
  triggers_replace = [each.value.user, strrev(each.value.password), var.shouted]
}
output "derived" { value = upper(var.logins.db.password) }
`)
	var seen strings.Builder
	run := func(password string, options plan.Options) *transcript {
		s.write(fmt.Sprintf("-- main.tfdeploy.hcl --\ndeployment \"dev\" { inputs = { password = %q } }", password))
		r := s.run(options)
		summary, err := json.Marshal(r.Summary())
		require.NoError(t, err)
		seen.WriteString(r.log.String() + string(summary))
		for name, output := range plan.Shown(r.Outputs) {
			require.Equal(t, name != "user", output.Sensitive, name)
			require.Equal(t, name != "user", output.Undeclared, name)
		}
		return r
	}
	passwords := []string{"first-canary", "second-canary"}
	run(passwords[0], auto)
	require.False(t, run(passwords[0], planOnly).Pending(), "a plan marks what the state does")
	require.Equal(t, `"SECOND-CANARY"`, run(passwords[1], manual).output("derived"))
	run(passwords[1], autoDestroy)

	require.Contains(t, seen.String(), "the-user")
	for _, password := range passwords {
		text := []byte(password)
		for _, form := range []string{password, strings.ToUpper(password), "yranac", base64.StdEncoding.EncodeToString(text)} {
			require.NotContains(t, seen.String(), form)
		}
	}
}
