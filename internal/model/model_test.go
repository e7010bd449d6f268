package model

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNoPathAppliesTwiceOrWithoutConfirmation(t *testing.T) {
	var walk func(path []RunStatus)
	walk = func(path []RunStatus) {
		for _, next := range nextStatuses[path[len(path)-1]] {
			if slices.Contains(path, next) {
				require.Equal(t, RunPlanQueued, next, "only a plan goes round: %v", path)
				require.NotContains(t, path, RunConfirmed)
				continue
			}
			if next == RunApplying {
				require.Subset(t, path, []RunStatus{RunPlanning, RunConfirmed})
			}
			walk(append(slices.Clone(path), next))
		}
	}
	walk([]RunStatus{RunPending})

	for _, status := range FinalStatuses() {
		run := Run{Status: status}
		require.ErrorIs(t, run.MoveTo(RunErrored, time.Now()), ErrConflict)
	}
}

func TestUnsaved(t *testing.T) {
	state, err := ParseState([]byte(`{"version":4,"resources":[
		{"mode":"managed","module":"module.m","type":"t","name":"keyed","instances":[{"index_key":"a\"${b}","attributes":{"id":"1"}}]},
		{"mode":"managed","type":"t","name":"replaced","instances":[{"index_key":0,"attributes":{"id":"old"}}]}]}`))
	require.NoError(t, err)
	saved := &Creation{Address: `module.m.t.keyed["a\"$${b}"]`, RemoteID: "1", Completed: true}
	replacement := &Creation{Address: "t.replaced[0]", RemoteID: "new", Completed: true}
	begun := &Creation{Address: "t.begun"}
	failed := &Creation{Address: "t.failed", Failed: true}
	require.Equal(t, []*Creation{replacement, begun}, Unsaved([]*Creation{saved, replacement, begun, failed}, state, true))
}

func TestImportBlocksKeepAnIDAsText(t *testing.T) {
	report := RunReport{Unsaved: []*Creation{{Address: "t.a", RemoteID: "${file(\"x\")}\n"}}}
	require.Contains(t, report.String(), `id = "$${file(\"x\")}\n"`)
}

func TestTriggeredBy(t *testing.T) {
	for _, c := range []struct {
		settings WorkspaceSettings
		file     string
		want     bool
	}{
		{WorkspaceSettings{}, "README.md", true},
		{WorkspaceSettings{WorkingDirectory: "/envs/prod/"}, "envs/prod/main.tf", true},
		{WorkspaceSettings{WorkingDirectory: "envs/prod"}, "envs/production/main.tf", false},
		{WorkspaceSettings{WorkingDirectory: "envs/prod", TriggerPrefixes: []string{"/modules"}}, "modules/a/main.tf", true},
		{WorkspaceSettings{TriggerPatterns: []string{"/modules/"}}, "modules/a/main.tf", true},
		{WorkspaceSettings{TriggerPatterns: []string{"**/*.tf"}}, "README.md", false},
	} {
		c.settings.FileTriggersEnabled = true
		require.Equal(t, c.want, c.settings.TriggeredBy([]string{c.file}), "%+v", c)
	}
}

func TestRoleSpelledOutAsCustomGrantsNoMore(t *testing.T) {
	for _, target := range []Grant{{ProjectID: "prj"}, {WorkspaceID: "ws"}} {
		for name, role := range target.roles() {
			grant := target
			grant.Access = name
			require.NoError(t, grant.Normalize())
			grant.Access = AccessCustom
			require.NoError(t, grant.Normalize())
			require.True(t, role.Has(grant.Permissions()), name)
			require.True(t, grant.Permissions().Has(workspaceReader), name)
		}
	}
}
