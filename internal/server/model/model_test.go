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

func TestAChangeIsDescribedWithoutItsValues(t *testing.T) {
	before := WorkspaceSettings{Name: "web", AutoApply: true, Repository: &Repository{Branch: "main"}}
	after := WorkspaceSettings{Name: "shop", Description: "private", Repository: &Repository{Branch: "next"}}
	require.Equal(t, []string{"auto-apply is now false", "changed description", `was named "web"`, "changed branch"},
		DescribeChange(before, after))
	require.Empty(t, DescribeChange(after, after))
}
