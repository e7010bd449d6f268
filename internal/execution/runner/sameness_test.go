package runner

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

func TestAVariablesFileOfThePlanHoldsForItsApply(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		spec := Spec{Env: []Variable{{Key: "TF_CLI_ARGS_plan", Value: `-var-file 'for prod.tfvars' -lock=false -var=zone=b`}}}
		planner := newTestRun(t, testHost(t), spec, files{
			"main.tf":          "variable \"size\" {}\nvariable \"zone\" {}\noutput \"o\" { value = [var.size, var.zone] }",
			"terraform.tfvars": "size = \"small\"\nzone = \"a\"", "for prod.tfvars": `size = "large"`,
		})
		planner.mustPlan(PlanRequest{Engine: e})
		applier := planner.elsewhere()
		applier.mustApply(nil)
		require.Equal(t, `["large","b"]`, applier.output("o"))
	})
}

func TestAnInputThatIsReadByItsTypeBeatsTheConfigurationsFiles(t *testing.T) {
	t.Parallel()
	run := newTestRun(t, testHost(t), Spec{}, files{
		"main.tf": `variable "bare" {}
			variable "text" { type = string }
			variable "list" { type = list(string) }
			output "o" { value = [var.bare, var.text, var.list] }`,
		"terraform.tfvars": "bare = \"file\"\ntext = \"file\"\nlist = []",
	})
	var given []Variable
	for _, name := range []string{"bare", "text", "list", "undeclared"} {
		given = append(given, Variable{Key: name, Value: `["a"]`, ByType: true})
	}
	run.mustPlan(PlanRequest{Engine: tofu, Variables: given})
	run.mustApply(nil)
	require.Equal(t, `["[\"a\"]","[\"a\"]",["a"]]`, run.output("o"))
}

func TestRunsOfOneStateSeeOnePathInTurn(t *testing.T) {
	bothEngines(t, func(t *testing.T, e EngineRequest) {
		host := testHost(t)
		host.StablePaths = t.TempDir()
		config := files{"app/main.tf": `resource "terraform_data" "a" { triggers_replace = [abspath(path.module), path.cwd] }`}
		first := newTestRun(t, host, Spec{Name: "ws-1"}, config)
		first.mustPlan(PlanRequest{Engine: e, WorkingDirectory: "app"})
		first.mustApply(nil)

		second, planned := newTestRun(t, host, Spec{Name: "ws-1"}, config), make(chan *Plan)
		waiting := make(chan struct{})
		second.spec.Log = lineWaiter{"waits for another run", waiting}
		go func() {
			plan, _ := second.Plan(t.Context(), PlanRequest{Engine: e, WorkingDirectory: "app", State: first.lastState()})
			planned <- plan
		}()
		<-waiting
		require.NoError(t, first.Close())
		plan := <-planned
		require.NotNil(t, plan)
		require.False(t, plan.HasChanges)
		require.NoError(t, second.Close())
	})
}

// lineWaiter is a log that closes seen when it is given its text.
type lineWaiter struct {
	text string
	seen chan struct{}
}

func (w lineWaiter) Write(text []byte) (int, error) {
	if strings.Contains(string(text), w.text) {
		close(w.seen)
	}
	return len(text), nil
}

func TestReusedModulesAreThoseOfTheEarlierRun(t *testing.T) {
	t.Parallel()
	repository := t.TempDir()
	release := func(word string) {
		require.NoError(t, os.WriteFile(filepath.Join(repository, "main.tf"), []byte(`output "o" { value = "`+word+`" }`), 0o600))
		require.NoError(t, os.RemoveAll(filepath.Join(repository, "loop")))
		require.NoError(t, os.Symlink("loop", filepath.Join(repository, "loop")))
		runnertest.Commit(t, repository)
	}
	config := files{"main.tf": "module \"m\" { source = \"git::file://" + repository + "\" }\noutput \"o\" { value = module.m.o }"}
	release("one")
	first := newTestRun(t, testHost(t), Spec{}, config)
	first.mustPlan(PlanRequest{Engine: tofu})
	require.Len(t, first.FetchedModules()[0].Commit, 40)
	var bundle bytes.Buffer
	require.NoError(t, first.WriteBundle(&bundle))

	release("two")
	second := newTestRun(t, testHost(t), Spec{}, config)
	require.NoError(t, second.ReuseModules(&bundle))
	second.mustPlan(PlanRequest{Engine: tofu})
	second.mustApply(nil)
	require.Equal(t, `"one"`, second.output("o"))
	require.Equal(t, first.FetchedModules(), second.FetchedModules())
}
