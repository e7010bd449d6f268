package stacks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestResourcesAreNotDroppedByAccident(t *testing.T) {
	st := newStack(t, true)
	component := st.Run(st.plan().Components[0].RunID).WorkspaceID
	st.apply(ct.State(1, "a"))

	st.push(`deployment "other" {}`)
	require.Contains(t, st.drive().Configuration.Error, "deployment dev has 1 resources")
	require.Nil(t, st.agent.Claim())

	for _, id := range []string{st.id, component} {
		err := st.Admin.Try(func(s *session.Session) error { return workspaces.Delete(s, id, false) })
		require.ErrorIs(t, err, model.ErrNotFound, "a Stack's rows are not deleted as workspaces")
	}
	require.ErrorContains(t, st.Admin.Try(func(s *session.Session) error { return stacks.Delete(s, st.id, false) }), "still manages 1")
	st.Admin.Do(func(s *session.Session) error { return stacks.Delete(s, st.id, true) })
	require.ErrorIs(t, ct.Refusal(st.Admin, workspaces.Get, component), model.ErrNotFound)
}

func TestTheServerOutlivesAStackThatComputesWithoutBound(t *testing.T) {
	st := newStack(t, true)
	st.push(`deployment "dev" {}
locals { a = indent(1e12, "a\nb") }`)
	require.Contains(t, st.drive().Configuration.Error, "its evaluation was stopped at the limit of 512 MiB of memory")

	st.push(`deployment "dev" {}`)
	require.Empty(t, st.drive().Configuration.Error)
	require.NotNil(t, st.agent.Claim())
}
