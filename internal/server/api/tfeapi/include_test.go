package tfeapi

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func TestIncludeAddsEachResourceOnce(t *testing.T) {
	leaf := newResource("leaves", "leaf", nil, nil)
	branch := newResource("branches", "branch", nil, relationships{"last-leaf": toResource(leaf)})
	trees := []resource{
		newResource("trees", "one", nil, relationships{"branch": toResource(branch), "next": toOne("trees", "two")}),
		newResource("trees", "two", nil, relationships{"branch": toResource(branch), "next": toOne("trees", "unreadable")}),
	}
	for include, want := range map[string][]string{
		"branch":                  {"branch"},
		"branch.last_leaf,branch": {"branch", "leaf"},
		"next":                    nil,
	} {
		answer, err := requestOf(t, "include="+include, "").document(trees, trees)
		require.NoError(t, err, include)
		var ids []string
		for _, included := range answer.Included {
			ids = append(ids, included.ID)
		}
		require.Equal(t, want, ids, include)
	}
	for _, include := range []string{"roots", "branch.roots", "next.next.next.next"} {
		_, err := requestOf(t, "include="+include, "").document(trees, trees)
		require.ErrorIs(t, err, model.ErrMalformed, include)
	}
}
