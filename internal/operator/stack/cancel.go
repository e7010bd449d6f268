package stack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// cancel stops the runs that the annotation names, if they are this Stack's and have not ended.
func (p *pass) cancel(ctx context.Context) error {
	named := strings.FieldsFunc(p.object.Annotations[v1alpha2.AnnotationCancel], func(r rune) bool { return r == ',' || r == ' ' })
	stale := false
	for _, d := range p.seen.Deployments {
		for run := &d; run != nil; run = run.Earlier {
			if loamapi.DeploymentEnded(run.Status) || run.Stopping || !slices.Contains(named, run.RunID) {
				continue
			}
			stale = true
			// A conflict means that the run has ended since it was read.
			if err := p.TFE.StackDeploymentRuns.Cancel(ctx, run.RunID); err == nil {
				p.Event("RunStopped", "Stopped %s of deployment %s, as the annotation %s asks", run.RunID, d.Name, v1alpha2.AnnotationCancel)
			} else if !tfeclient.Conflict(err) {
				return fmt.Errorf("stopping %s: %w", run.RunID, err)
			}
		}
	}
	if !stale {
		return nil
	}
	return p.observe(ctx)
}
