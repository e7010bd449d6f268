package suite

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/test/testtools"
)

type files = map[string]string

// scene is a configuration and a plan as the runner would hand them over.
type scene struct {
	files files
	root  string
	calls map[string]string
	plan  string
	// programs take the place of the installed ones.
	programs files
	machine  subject.Machine
	runEnv   []string
}

func (sc scene) run(t *testing.T, sets ...check.Set) []check.Result {
	t.Helper()
	config, err := subject.ReadConfig(checktest.Dir(t, sc.files), cmp.Or(sc.root, "."), sc.calls, true, nil)
	require.NoError(t, err)
	plan, err := subject.ReadPlan(filepath.Join(checktest.Dir(t, files{"plan.json": cmp.Or(sc.plan, "{}")}), "plan.json"))
	require.NoError(t, err)
	programs := testtools.BinDir()
	if sc.programs != nil {
		programs = checktest.Dir(t, sc.programs)
	}
	sc.machine.Env = append(sc.machine.Env, "PATH="+os.Getenv("PATH"))
	s := &subject.Subject{
		Machine: sc.machine, Config: config, Plan: plan, Scratch: t.TempDir(), Workspace: "default", RunEnv: sc.runEnv,
		Run: check.RunInfo{Workspace: check.WorkspaceInfo{Name: "prod"}},
		Find: func(name string) (string, error) {
			_, err := os.Stat(filepath.Join(programs, name))
			return filepath.Join(programs, name), err
		},
	}
	for _, set := range sets {
		require.NoError(t, set.Settings.Validate())
	}
	return Run(t.Context(), s, sets, Tagging{}).Results
}

// listed returns a line for each finding of a check that ran.
func listed(t *testing.T, result check.Result) []string {
	t.Helper()
	require.NotEqual(t, check.Errored, result.Status, result.Reason)
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(f.Severity, f.Rule, f.Resource, f.Place())), " "))
	}
	return lines
}

// changes returns a plan. Each change is an address, and the values before and after in JSON.
func changes(list ...[3]string) string {
	var entries []string
	for _, c := range list {
		kind, _, _ := strings.Cut(c[0], ".")
		provider, _, _ := strings.Cut(kind, "_")
		entries = append(entries,
			fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "provider_name": "registry.opentofu.org/hashicorp/%s",
			"change": {"before": %s, "after": %s}}`, c[0], kind, provider, c[1], c[2]))
	}
	return `{"resource_changes": [` + strings.Join(entries, ",") + `]}`
}
