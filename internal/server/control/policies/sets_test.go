package policies_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func newSet(w *ct.World, global bool) *model.PolicySet {
	return ct.Get(w.Admin, func(s *session.Session) (*model.PolicySet, error) {
		return policies.CreateSet(s, ct.Organization, ct.Set(model.PolicySetSettings{Name: "rules", Kind: model.PolicyKindOPA, Global: global}))
	})
}

func newVersion(w *ct.World, set *model.PolicySet) *policies.Version {
	return ct.Read(w.Admin, policies.CreateVersion, set.ID)
}

var rego = ct.Files{"main.rego": "package main"}

func TestExclusionBeatsAGlobalSet(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	administrator := w.Granted("admin", web)
	w.Events()
	set := newSet(w, true)
	require.NoError(t, w.Upload(newVersion(w, set).UploadLink, rego))
	givenSets := func() []model.GivenPolicySet {
		administrator.StartRun(web, func(r *model.RunSettings) { r.PlanOnly = true })
		return agent.Start(model.PhasePlan).PolicySets
	}
	exclude := func(s *session.Session) error {
		return policies.ChangeReach(s, set.ID, policies.ReachWorkspaceExclusions, session.AddLinks, []string{web.ID})
	}

	require.ErrorIs(t, administrator.Try(exclude), model.ErrNotFound, "a workspace cannot free itself")
	require.Len(t, givenSets(), 1)
	w.Admin.Do(exclude)
	require.Empty(t, givenSets())
	require.Subset(t, w.Audit(), []string{
		"acme: create policy_set (applies to every workspace)",
		"acme/web: update policy_set_workspace_exclusions (added workspace web)",
	})
}
