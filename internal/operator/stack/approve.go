package stack

import (
	"context"
	"fmt"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// approve passes on the annotation's plan IDs that wait in this Stack, and no others.
func (p *pass) approve(ctx context.Context) error {
	named := map[string]bool{}
	for id := range strings.SplitSeq(p.object.Annotations[v1alpha2.AnnotationApprove], ",") {
		named[strings.TrimSpace(id)] = true
	}
	stale := false
	for _, d := range p.seen.Deployments {
		if !waits(d) || !named[d.PlanID] {
			continue
		}
		stale = true
		// A conflict means that the round has ceased to wait since it was read.
		if err := p.TFE.ApproveStackPlan(ctx, d.PlanID); err == nil {
			p.Event("Approved", "Approved plan %s, round %d of deployment %s", d.PlanID, d.Round, d.Name)
		} else if !tfeclient.Conflict(err) {
			return fmt.Errorf("plan %s: %w", d.PlanID, err)
		}
	}
	if !stale {
		return nil
	}
	return p.observe(ctx)
}
