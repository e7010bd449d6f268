package tfeapi

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/server/model"
)

func TestStatusMakesTheCLIsExitTruthfully(t *testing.T) {
	api, cloud, remote := requestOf(t, "", ""), requestOf(t, "", ""), requestOf(t, "", "")
	remote.call.Header.Set("Terraform-Version", "1.9.0")
	cloud.call.Header.Set("Terraform-Version", "1.9.0")
	cloud.call.Header.Set("X-Terraform-Integration", "cloud")
	const held = model.RunPostPlanAwaitingDecision

	for name, c := range map[string]struct {
		autoApply, failureRead bool
		earlier, status        model.RunStatus
		cloud, remote          model.RunStatus
	}{
		"discarded at the prompt":     {false, false, model.RunPlanned, model.RunDiscarded, model.RunDiscarded, model.RunDiscarded},
		"discarded in the queue":      {false, false, model.RunPending, model.RunDiscarded, model.RunCanceled, model.RunCanceled},
		"discarded with auto-approve": {true, false, model.RunPlanned, model.RunDiscarded, model.RunCanceled, model.RunCanceled},
		"failed, and the log unread":  {true, false, model.RunApplying, model.RunErrored, model.RunApplying, model.RunApplying},
		"failed, and the log read":    {true, true, model.RunApplying, model.RunErrored, model.RunErrored, model.RunErrored},
		"held by its checks":          {false, false, model.RunPlanning, held, held, model.RunErrored},
	} {
		run := &model.Run{Status: c.status, FailureRead: c.failureRead, Reached: map[model.RunStatus]time.Time{c.earlier: time.Unix(1, 0)}}
		run.AutoApply = c.autoApply
		require.Equal(t, c.status, api.statusOf(run), name)
		require.Equal(t, c.cloud, cloud.statusOf(run), name)
		require.Equal(t, c.remote, remote.statusOf(run), name)
	}
}
