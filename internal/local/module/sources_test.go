package module

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/execution/tools/toolstest"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// release is a module whose one resource is the same in each of its versions.
func release(name string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"kept\" {}\noutput \"id\" { value = terraform_data.kept.id }\n"+
		"output \"from\" { value = %q }\n", name)
}

func TestReloadMovesOneStateThroughEveryKindOfSource(t *testing.T) {
	p := newProject(t, "-- ../repo/a/main.tf --\n"+release("git-a")+"-- ../repo/b/main.tf --\n"+release("git-b")+
		"-- ../dir/main.tf --\n"+release("dir"))
	runnertest.Commit(t, p.path("../repo"))
	p.write("-- loam.yaml --\nsource: git::file://" + p.path("../repo") + "\nsourcePath: a\n")
	require.NoError(t, os.WriteFile(p.path("v1.zip"), toolstest.Pack(t, ".zip", map[string]string{"net-1.0/main.tf": release("zip")}), 0o644))
	registry, trust := runnertest.Registry(t, release)
	p.Host.Env = append(p.Host.Env, trust)
	first := p.apply()
	require.Equal(t, `"git-a"`, first.outputs["from"])

	// A reload that is not applied changes nothing, and the source is not fetched again.
	p.Reload = &source.Source{Path: "b"}
	require.True(t, p.plan().HasChanges)
	require.NoError(t, os.Rename(p.path("../repo"), p.path("../gone")))
	require.False(t, p.plan().HasChanges)

	for _, step := range []struct {
		change source.Source
		from   string
	}{
		{source.Source{Address: "v1.zip", Path: "."}, "zip"},
		{source.Source{Address: registry, Version: "~> 1.0"}, "1.2.0"},
	} {
		p.Reload = &step.change
		require.Equal(t, applied{outputs: map[string]string{"id": first.outputs["id"], "from": `"` + step.from + `"`}}, p.apply())
	}
	require.False(t, p.plan().HasChanges)
	kept, err := os.ReadDir(p.path(".loam/module/sources"))
	require.NoError(t, err)
	require.Len(t, kept, 1)

	// An edit of the settings is later than the reload.
	p.write("-- loam.yaml --\nsource: ../dir\n")
	require.Equal(t, map[string]string{"id": first.outputs["id"], "from": `"dir"`}, p.apply().outputs)
}

func TestAFetchedRootMayHaveWhatAChildMayNot(t *testing.T) {
	p := newProject(t, "-- ../repo/main.tf --\n"+release("root")+"import {\n to = terraform_data.kept\n id = \"old\"\n}\n")
	runnertest.Commit(t, p.path("../repo"))
	p.write("-- loam.yaml --\nsource: git::file://" + p.path("../repo"))
	require.Equal(t, loamapi.Changes{Import: 1}, p.plan().Changes)
}

func TestADirectoryBringsWhatItLinksToAndCalls(t *testing.T) {
	p := newProject(t, `
-- main.tf --
module "beside" { source = "../modules/beside" }
resource "local_file" "key" {
  filename = "${path.module}/keys/id"
  content  = module.beside.out
}
-- ../modules/beside/main.tf --
output "out" { value = "beside" }
-- ../common.tf --
output "linked" { value = "linked" }
`)
	require.NoError(t, os.Symlink("../common.tf", p.path("common.tf")))
	require.NoError(t, os.Symlink(".", p.path("circle")))
	require.Equal(t, `"linked"`, p.apply().outputs["linked"])
	require.NoDirExists(t, p.path("keys"))
	require.FileExists(t, p.path(".loam/module/files/project/keys/id"))
	require.False(t, p.plan().HasChanges, "the file that the apply wrote is gone")

	require.NoError(t, os.Remove(p.path("../common.tf")))
	require.ErrorContains(t, p.init(), "common.tf")
}

func TestBadSourcesNameTheirCause(t *testing.T) {
	p := newProject(t, "-- docs/README --\n-- notes.txt --\n-- bad.zip --\nno zip\n")
	require.ErrorContains(t, p.init(), "has neither .tf files nor a loam.yaml")
	require.NoDirExists(t, p.path(".loam"))
	for settings, want := range map[string]string{
		"source: nowhere":                 "source nowhere: stat",
		"source: notes.txt":               "is not a directory, a .zip",
		"source: bad.zip":                 "not a valid zip file",
		"sourcePath: dcos":                `sourcePath "dcos" is not a directory`,
		"sourcePath: docs":                "has no configuration files",
		"version: 1.0.0":                  "only a source in a registry has a version",
		"source: git::file:///no/such/it": "Failed to download module",
		"source: " + strings.Replace(toolstest.NewServer(t).URL, "//", "//me:hunter2@", 1) + "/m.zip": "404",
	} {
		p.write("-- loam.yaml --\n" + settings)
		err := p.init()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error()+p.log.String(), "hunter2")
	}
}

func TestADirectoryIsItsOwnWorkingDirectoryAndStrayLinksDoNoHarm(t *testing.T) {
	p := newProject(t, `
-- main.tf --
output "cwd" { value = path.cwd }
output "name" { value = basename(abspath(path.module)) }
`)
	require.NoError(t, os.Symlink("loop", p.path("loop")))
	require.NoError(t, os.Symlink("gone", p.path("dangling")))
	outputs := p.apply().outputs
	dir, err := filepath.EvalSymlinks(p.Dir)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"cwd": strconv.Quote(dir), "name": `"project"`}, outputs)
}
