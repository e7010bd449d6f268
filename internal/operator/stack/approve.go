package stack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/runs/approval"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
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
		given, err := approval.Give(ctx, p.Pass, d.PlanID, p.guarded(d.PlanID), func(a loamapi.Approval) error {
			return p.TFE.ApproveStackPlan(ctx, d.PlanID, a)
		})
		// A conflict means that the round has ceased to wait since it was read.
		if err == nil {
			p.status.Approval = given
			p.Event("Approved", "Approved plan %s, round %d of deployment %s%s", d.PlanID, d.Round, d.Name, approval.Attribution(given))
		} else if !tfeclient.Conflict(err) {
			return fmt.Errorf("plan %s: %w", d.PlanID, err)
		}
	}
	if !stale {
		return nil
	}
	return p.observe(ctx)
}

func (p *pass) guarded(planID string) bool {
	return slices.ContainsFunc(p.status.Deployments, func(d v1alpha1.StackDeployment) bool { return d.PlanID == planID && d.Guarded })
}

// noteAuthors keeps the authors of what has not been applied to every deployment yet.
func (p *pass) noteAuthors() {
	if s := p.status.Submitted; s != nil && !s.Pending && verdict(p.seen, s.After) == nil {
		p.status.Authors = nil
	} else {
		approval.NoteAuthor(p.object, &p.status.ApprovalRecord)
	}
}
