package dispatch_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func setApplyTimeout(c ct.Caller, limit string) error {
	edit := ct.Change(func(o *model.OrganizationSettings) { o.ApplyTimeout = limit })
	return c.Try(func(s *session.Session) error { return ct.Err(orgs.Update(s, ct.Organization, edit)) })
}

func TestAnApplyIsInterruptedAtItsLimitAndThenKilled(t *testing.T) {
	watched(t, func(t *testing.T, w *ct.World, pass func(time.Duration)) {
		owner := w.Bearer(w.Token(model.TokenOrganization, ct.Organization))
		require.ErrorContains(t, setApplyTimeout(owner, "soon"), "must be a duration")
		require.ErrorContains(t, setApplyTimeout(owner, "25h"), "only the server's administrator")
		require.NoError(t, setApplyTimeout(w.Admin, "25h"))
		require.NoError(t, setApplyTimeout(owner, "2m"))
		heeding, deaf := startApply(t, w, w.Workspace("heeding")), startApply(t, w, w.Workspace("deaf"))
		after := func(d time.Duration, jobs ...*ct.Job) (directive agentproto.Directive) {
			for range d / (2 * beat) {
				pass(2 * beat)
				for _, job := range jobs {
					var err error
					directive, err = job.Heartbeat()
					require.NoError(t, err)
				}
			}
			return directive
		}

		require.Equal(t, agentproto.Continue, after(100*time.Second, heeding, deaf))
		require.Equal(t, agentproto.Interrupt, after(40*time.Second, heeding, deaf))
		saved, err := heeding.SaveState(ct.State(1, "a"))
		require.NoError(t, err)
		require.NoError(t, heeding.Finish(agentproto.Result{Outcome: agentproto.Canceled, Error: "the run was canceled"}))
		require.Equal(t, saved.ID, w.Reread(heeding.Workspace).CurrentStateID)
		run := w.Run(heeding.Run.ID)
		require.Equal(t, model.RunErrored, run.Status)
		require.Equal(t, "The apply was interrupted at the organization's apply-timeout of 2m0s.", run.Error)

		require.Equal(t, agentproto.Interrupt, after(9*time.Minute, deaf))
		require.Equal(t, agentproto.Kill, after(time.Minute, deaf))
		require.Contains(t, w.Run(deaf.Run.ID).Error, "was killed")
	})
}

func TestAJobsTokenOutlivesItOnlyForItsState(t *testing.T) {
	w := ct.New(t)
	ended := func(name string, result agentproto.Result) *ct.Job {
		apply := startApply(t, w, w.Workspace(name))
		require.NoError(t, apply.Finish(result))
		return apply
	}
	deliver := func(apply *ct.Job) error {
		if _, err := w.Service.Authenticate(t.Context(), apply.JobToken); err != nil {
			return err
		}
		return ct.Err(apply.SaveState(ct.State(1, "a")))
	}
	lost := agentproto.Result{Outcome: agentproto.Abandoned}
	require.ErrorIs(t, deliver(ended("errored", agentproto.Result{Outcome: agentproto.Errored})), model.ErrConflict)
	require.NoError(t, deliver(ended("unread", agentproto.Result{Outcome: agentproto.Errored, StateToFollow: true})))

	revoked := ended("revoked", lost)
	revoke := func(s *session.Session) error { return runs.RevokeJobTokens(s, revoked.Run.ID) }
	require.ErrorIs(t, w.Granted("admin", revoked.Workspace).Try(revoke), model.ErrNotFound)
	w.Admin.Do(revoke)
	require.ErrorIs(t, deliver(revoked), model.ErrUnauthorized)

	late, tooLate := ended("late", lost), ended("too-late", lost)
	w.Clock.Step(runs.LateStateWindow - time.Minute)
	w.Events()
	require.NoError(t, deliver(late))
	require.Equal(t, []string{"acme/late: late_state state_version (from " + late.Run.ID + ", which had ended; made current)"}, w.Audit())
	w.Clock.Step(time.Minute)
	require.ErrorIs(t, deliver(tooLate), model.ErrUnauthorized)
}

func TestDeletingAPoolRevokesTheTokensOfItsJobs(t *testing.T) {
	w := ct.New(t)
	pool := ct.Get(w.Admin, func(s *session.Session) (*model.AgentPool, error) {
		return pools.Create(s, ct.Organization, ct.Change(func(d *pools.Draft) { d.Name = "private" }))
	})
	web := w.Workspace("web", func(d *workspaces.Draft) {
		d.ExecutionMode, d.AgentPoolID, d.AutoApply = model.ExecuteAgent, pool.ID, true
	})
	agent, err := w.Bearer(w.Token(model.TokenAgent, pool.ID)).Register()
	require.NoError(t, err)
	w.Admin.StartRun(web)
	agent.Plan()
	apply := agent.Start(model.PhaseApply)
	require.NoError(t, apply.Finish(agentproto.Result{Outcome: agentproto.Abandoned}))
	require.NoError(t, w.Admin.Edit(web, func(d *workspaces.Draft) { d.ExecutionMode, d.AgentPoolID = model.ExecuteRemote, "" }))

	w.Admin.Do(func(s *session.Session) error { return pools.Delete(s, pool.ID) })
	require.ErrorIs(t, ct.Err(w.Service.Authenticate(t.Context(), apply.JobToken)), model.ErrUnauthorized)
}
