package tfeapi

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func patchWith[T any](t *testing.T, attributes string, target *T) error {
	return requestOf(t, "", `{"data":{"attributes":{`+attributes+`}}}`).patch(target)
}

func TestPatchChangesOnlyWhatIsGiven(t *testing.T) {
	type settings = model.WorkspaceSettings
	stored := func() settings {
		return settings{
			Name: "web", AutoApply: true, TriggerPrefixes: []string{"a", "b"}, Repository: &model.Repository{Identifier: "team/web"},
		}
	}
	for attributes, change := range map[string]func(*settings){
		`"hyok-enabled":false,"unknown":null`: func(*settings) {},
		`"auto-apply":false`:                  func(s *settings) { s.AutoApply = false },
		`"trigger-prefixes":["c"]`:            func(s *settings) { s.TriggerPrefixes = []string{"c"} },
		`"vcs-repo":{"branch":"next"}`:        func(s *settings) { s.Repository.Branch = "next" },
		`"vcs-repo":null`:                     func(s *settings) { s.Repository = nil },
	} {
		got, want := stored(), stored()
		change(&want)
		require.NoError(t, patchWith(t, attributes, &got), attributes)
		require.Equal(t, want, got, attributes)
	}
}

func TestPatchRefusesWhatItWouldIgnoreAndQuotesNoValue(t *testing.T) {
	for attributes, want := range map[string]string{
		`"plan-only":"hunter2"`:                         "plan-only must be true or false",
		`"target-addrs":"hunter2"`:                      "target-addrs must be a list in which each item is a string",
		`"variables":[{"key":"a","value":["hunter2"]}]`: "variables[0].value must be a string",
		`"variables":[{"key":"a","secret":"hunter2"}]`:  `"variables[0].secret"`,
		`"hyok-enabled":true`:                           "any value but false",
		`"-":true`:                                      `does not support the attribute "-"`,
	} {
		err := patchWith(t, attributes, &model.RunSettings{})
		require.ErrorIs(t, err, model.ErrInvalid, attributes)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
