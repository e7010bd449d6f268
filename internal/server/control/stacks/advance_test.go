package stacks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/protocol/work"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

// stack has one component, and the deployment dev.
type stack struct {
	*ct.World
	t     *testing.T
	id    string
	agent ct.Agent
}

func newStack(t *testing.T, autoApply bool) stack {
	w := ct.New(t)
	project := ct.Read(w.Admin, orgs.Get, ct.Organization).DefaultProjectID
	row := ct.Get(w.Admin, func(s *session.Session) (*model.Workspace, error) {
		return stacks.Create(s, project, ct.Change(func(d *workspaces.Draft) { d.Name, d.AutoApply = "shop", autoApply }))
	})
	st := stack{w, t, row.ID, w.Agent()}
	st.push(`deployment "dev" {}`)
	return st
}

func (st stack) configure(reuse bool, settings model.StackConfigurationSettings) string {
	return ct.Get(st.Admin, func(s *session.Session) (*stacks.Configuration, error) {
		return stacks.CreateConfiguration(s, st.id, reuse, ct.Set(stacks.ConfigurationDraft{StackConfigurationSettings: settings}))
	}).ID
}

func (st stack) push(deployments string) {
	link := ct.Read(st.Admin, stacks.UploadLink, st.configure(false, model.StackConfigurationSettings{}))
	require.NoError(st.t, st.Upload(link, ct.Files{
		"main.tfcomponent.hcl": `component "app" { source = "./app" }`,
		"main.tfdeploy.hcl":    deployments,
		"app/main.tf":          `resource "terraform_data" "a" {}`,
	}))
}

// drive makes the decisions that are due, and returns how the Stack stands then.
func (st stack) drive() loamapi.StackStatus {
	st.t.Helper()
	require.NoError(st.t, stacks.DriveStack(st.t.Context(), st.Service, st.id))
	return ct.Read(st.Admin, stacks.Status, st.id)
}

// plan finds a change in the component, and returns the deployment after that.
func (st stack) plan() loamapi.Deployment {
	st.t.Helper()
	st.drive()
	job := st.agent.Start(model.PhasePlan)
	require.Empty(st.t, job.Component.Problem)
	result := &work.Result{Digest: job.Component.Digest, HasChanges: true, Changes: loamapi.Changes{Add: 1}}
	require.NoError(st.t, job.FinishPlan(agentproto.Result{HasChanges: true, Component: result}))
	return st.drive().Deployments[0]
}

func (st stack) apply(state string) {
	st.t.Helper()
	st.drive()
	st.agent.Apply(state)
	require.EqualValues(st.t, model.DeploymentSucceeded, st.drive().Deployments[0].Status)
}

func (st stack) approve(planID string) error {
	return st.Admin.Try(func(s *session.Session) error { return stacks.ApprovePlan(s, planID) })
}

func TestOnlyTheLatestPlanIsApprovedAndOnlyThroughItsStack(t *testing.T) {
	st := newStack(t, false)
	first := st.plan()
	require.EqualValues(t, model.DeploymentPlanned, first.Status)
	require.Nil(t, st.agent.Claim())
	require.ErrorIs(t, st.Admin.Approve(first.Components[0].RunID), model.ErrNotFound)

	st.push(`deployment "dev" {}`)
	second := st.plan()
	require.ErrorIs(t, st.approve(first.PlanID), model.ErrConflict)
	require.Equal(t, model.RunDiscarded, st.Run(first.Components[0].RunID).Status)

	st.Events()
	require.NoError(t, st.approve(second.PlanID))
	st.apply(ct.State(1, "a"))
	require.Equal(t, model.AdminUserID, st.Run(second.Components[0].RunID).ConfirmedBy)
	require.Equal(t, []string{"acme/shop: approve deployment_run"}, st.Audit())
}

func TestDestroyWaitsForAPersonDespiteAutoApply(t *testing.T) {
	st := newStack(t, true)
	st.plan()
	st.apply(ct.State(1, "a"))
	st.Events()

	st.configure(true, model.StackConfigurationSettings{DestroyAll: true})
	require.EqualValues(t, model.DeploymentPlanned, st.plan().Status)
	require.Nil(t, st.agent.Claim())

	st.configure(true, model.StackConfigurationSettings{DestroyAll: true, AutoApproveDestroy: true})
	st.plan()
	st.apply(ct.State(2))
	require.Equal(t, []string{
		"acme/shop: create configuration_version (a destroy)",
		"acme/shop: create configuration_version (a destroy; approves its destroys in advance)",
	}, st.Audit())
}
