package stack

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/stack/plan"
)

func TestSourcesFromElsewhere(t *testing.T) {
	const nested = `
variable "in" { type = string }
component "c" {
  source = "../echo"
  inputs = { in = "${var.in} ${trimspace(file("name.txt"))}" }
}
output "out" {
  type  = string
  value = component.c.later
}
`
	repository := t.TempDir()
	writeFiles(t, repository, common+"-- nested/name.txt --\nremote\n-- nested/main.tfcomponent.hcl --"+nested)
	runnertest.Commit(t, repository)
	s := newStack(t, "-- nested/name.txt --\nlocal\n-- nested/main.tfstack.hcl --"+nested+`
-- ../modules/beside/main.tf --
module "further" { source = "../further" }
output "out" { value = module.further.out }
-- ../modules/further/main.tf --
output "out" { value = trimspace(file("${path.module}/data/name.txt")) }
-- ../modules/further/data/name.txt --
beside
-- ../unrelated/notes.txt --
not part of the Stack
-- main.tfcomponent.hcl --
component "beside" { source = "../modules/beside" }
component "git" {
  source = "git::file://`+repository+`//echo"
  inputs = { in = "${component.beside.out} git" }
}
stack "local" {
  source = "./nested"
  inputs = { in = component.git.later }
}
stack "remote" {
  source = "git::file://`+repository+`//nested"
  inputs = { in = stack.local.out }
}
output "out" {
  type  = string
  value = stack.remote.out
}
`)
	s.approve = func(*plan.Progress) bool {
		require.Empty(t, s.filesWith("not part of the Stack"))
		return true
	}
	r := s.run(manual)
	require.Equal(t, `"beside git local remote"`, r.output("out"))
	order := []string{"component.beside", "component.git", "stack.local.component.c", "stack.remote.component.c"}
	require.Equal(t, order, r.applies())
	require.Equal(t, []string{order[3], order[2], order[1]}, s.run(autoDestroy).applies())
}

func TestASourceThatCannotBeFetched(t *testing.T) {
	missing := "git::file://" + t.TempDir() + "/missing"
	s := newStack(t, "-- main.tfcomponent.hcl --\n"+`component "a" { source = "`+missing+`" }`)
	s.fail(auto, "Failed to download module")

	s.write("-- main.tfcomponent.hcl --\n" + `stack "a" { source = "` + missing + `" }`)
	_, err := s.try(auto)
	require.ErrorContains(t, err, "fetching a nested Stack")
	require.ErrorContains(t, err, missing)
}

func TestAFileThatLinksOutOfTheStackIsRefused(t *testing.T) {
	s := newStack(t, "-- ../shared.tf --\n-- inside.txt --\n-- main.tfcomponent.hcl --\n"+`component "a" { source = "./echo" }`)
	require.NoError(t, os.Symlink("../inside.txt", filepath.Join(s.dir, "echo", "inside.tf")))
	require.NoError(t, os.Symlink("../../shared.tf", filepath.Join(s.dir, "echo", "shared.tf")))
	_, err := s.try(planOnly)
	require.ErrorContains(t, err, "echo/shared.tf links to ../../shared.tf")
}

func TestMoreInstancesThanSlots(t *testing.T) {
	s := newStack(t, `
-- main.tfdeploy.hcl --
deployment "dev" {}
deployment "prod" {}
-- main.tfcomponent.hcl --
component "a" {
  for_each = toset(["x", "y", "z"])
  source   = "./echo"
}`)
	s.parallelism = 1
	require.Len(t, s.run(manual).applies(), 6)
	require.Len(t, s.run(autoDestroy).applies(), 6)
}
