package notify_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/notify"
	"github.com/loam-iac/loam/internal/server/model"
)

func TestFailedTestMessageIsKeptAndAudited(t *testing.T) {
	w := ct.New(t)
	mail := create(w, w.Workspace("web"), model.NotificationSettings{Name: "mail", Destination: model.DestinationEmail})
	w.Events()

	require.ErrorContains(t, notify.Verify(t.Context(), w.Service, w.Admin.Caller, mail.ID), "--smtp-url")
	delivery := ct.Read(w.Admin, notify.Get, mail.ID).LastDelivery
	require.False(t, delivery.Successful)
	require.Contains(t, delivery.Problem, "sends no email")
	require.Equal(t, []string{"acme/web: update notification (sent a test message)"}, w.Audit())
}
