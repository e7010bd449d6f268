package notify_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/notify"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

func create(w *ct.World, workspace *model.Workspace, settings model.NotificationSettings) *model.Notification {
	return ct.Get(w.Admin, func(s *session.Session) (*model.Notification, error) {
		return notify.Create(s, workspace.ID, ct.Set(notify.Draft{NotificationSettings: settings}))
	})
}

func TestOnlyTheChosenTriggersAreQueued(t *testing.T) {
	w := ct.New(t)
	web, agent := w.Workspace("web"), w.Agent()
	settings := model.NotificationSettings{
		Name: "off", Destination: model.DestinationSlack, URL: "https://chat.example.com/hunter2",
		Triggers: []model.Trigger{model.TriggerNeedsAttention, model.TriggerCompleted},
	}
	create(w, web, settings)
	settings.Name, settings.Enabled = "on", true
	enabled := create(w, web, settings)
	queued := func() (triggers []model.Trigger) {
		for _, notice := range ct.Queued(w, notify.DeliverNotice) {
			require.Equal(t, enabled.ID, notice.NotificationID)
			triggers = append(triggers, notice.Trigger)
		}
		return triggers
	}

	w.Admin.StartRun(web, func(r *model.RunSettings) { r.PlanOnly = true })
	agent.Plan()
	require.Empty(t, queued(), "a run that only plans is silent")

	run := w.Admin.StartRun(web)
	agent.Plan()
	require.Equal(t, []model.Trigger{model.TriggerNeedsAttention}, queued())

	errLater := errors.New("a later step fails")
	err := w.Admin.Try(func(s *session.Session) error {
		require.NoError(t, runs.Discard(s, run, ""))
		return errLater
	})
	require.ErrorIs(t, err, errLater)
	require.Empty(t, queued(), "what was undone is not announced")

	require.NoError(t, w.Admin.Approve(run))
	agent.Apply(ct.State(1))
	require.Equal(t, []model.Trigger{model.TriggerCompleted}, queued())

	// A webhook's address is often its secret.
	require.NotContains(t, strings.Join(w.Audit(), "\n"), "hunter2")
	require.ErrorIs(t, ct.Refusal(w.Granted("write", web), notify.Get, enabled.ID), model.ErrNotFound)
}
