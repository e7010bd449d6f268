package stack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/runs/approval"
	"github.com/loam-iac/loam/internal/operator/runs/report"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

const (
	// mostListed is how many resources the reports of all deployments list together.
	mostListed     = 100
	mostComponents = 25
	// reportsAtOnce keeps a large Stack from holding the controller's worker for long.
	reportsAtOnce = 5
	// componentsPerInterval bounds the requests for the logs of deployments that work.
	componentsPerInterval = 3
)

// carryOver gives the deployments what only the operator knows of them, from the status as it was before show.
func (p *pass) carryOver(ctx context.Context, before []v1alpha1.StackDeployment) error {
	earlier := map[string]v1alpha1.StackDeployment{}
	for _, d := range before {
		earlier[d.Name] = d
	}
	var begun []*v1alpha1.StackDeployment
	for i := range p.status.Deployments {
		d := &p.status.Deployments[i]
		old := earlier[d.Name]
		delete(earlier, d.Name)
		if old.RunID == d.RunID && old.Round == d.Round {
			d.Report = old.Report
		}
		if d.PlanID == old.PlanID {
			d.Guarded = old.Guarded
		} else if d.PlanID != "" {
			begun = append(begun, d)
		}
	}
	if len(begun) > 0 {
		guarded, err := approval.Guarded(ctx, p.Pass)
		if err != nil {
			return err
		}
		for _, d := range begun {
			d.Guarded = guarded
		}
	}
	for name := range earlier {
		if err := report.Remove(ctx, p.Pass, p.reportName(name)); err != nil {
			return fmt.Errorf("deleting the report of deployment %s: %w", name, err)
		}
	}
	return nil
}

// reportName has a hash in place of a deployment's name that could not be part of a ConfigMap's, or could be taken for the Stack's.
func (p *pass) reportName(deployment string) string {
	if len(validation.IsDNS1123Label(deployment)) > 0 || strings.Contains(deployment, "stack-") {
		deployment = fmt.Sprintf("%.8x", sha256.Sum256([]byte(deployment)))
	}
	return report.Name(p.Pass, deployment+"-run")
}

// updateReports leaves some for the next pass, if many are due.
func (p *pass) updateReports(ctx context.Context) {
	working := 0
	for _, d := range p.seen.Deployments {
		if stageOf(d) == "" {
			working += min(len(d.Components), mostComponents)
		}
	}
	waiting := 0
	for i := range p.status.Deployments {
		d, shown := p.seen.Deployments[i], &p.status.Deployments[i]
		subject := subjectOf(d)
		// The logs of a run that ended under an earlier release may hold what that one did not hide.
		if len(subject.Parts) == 0 || (shown.Report == nil && p.endedBefore[d.RunID]) {
			continue
		}
		if waits(d) {
			waiting++
		}
		subject.ConfigMap = p.reportName(d.Name)
		subject.Waits = waits(d) && waiting <= reportsAtOnce
		subject.Listed = min(report.Listed, mostListed/len(p.status.Deployments))
		subject.Interval = report.Interval * time.Duration(max(1, working/componentsPerInterval))
		var due bool
		switch due, shown.Report = subject.Due(ctx, p.Pass, shown.Report); {
		case due && p.reports < reportsAtOnce:
			p.reports++
			shown.Report = subject.Make(ctx, p.Pass, shown.Report)
		case due:
			shown.Report = report.Deferred(p.Pass)
		}
	}
}

// stageOf is empty for a deployment that works.
func stageOf(d loamapi.Deployment) string {
	switch {
	case held(d):
		return fmt.Sprint(v1alpha2.ReportStageHeld, " at ", len(d.Held))
	case waits(d) || !active(d):
		return d.Status
	}
	return ""
}

// subjectOf has the runs of a deployment's components, beginning with those that a person has to look at.
func subjectOf(d loamapi.Deployment) report.Subject {
	var first, rest []report.Part
	for _, c := range d.Components {
		if c.RunID == "" {
			continue
		}
		isHeld := slices.ContainsFunc(d.Held, func(h loamapi.HeldComponent) bool { return h.Address == c.Address })
		planned := c.Changes != nil && !c.Preview
		// A plan that waits is about one round. Once approved, the report keeps the components that have been applied.
		part := report.Part{Component: c.Address, RunID: c.RunID, Spent: c.Preview || (!isHeld && !planned && (waits(d) || held(d)))}
		if isHeld || c.Stage == "failed" || (planned && c.Changes.Total() > 0) {
			first = append(first, part)
		} else {
			rest = append(rest, part)
		}
	}
	subject := report.Subject{Stage: stageOf(d), Parts: slices.Concat(first, rest)}
	if all := len(subject.Parts); all > mostComponents {
		subject.Parts, subject.Omission = subject.Parts[:mostComponents], fmt.Sprintf("%d of the %d components", all-mostComponents, all)
		subject.Partial = len(first) > mostComponents || !waits(d)
	}
	return subject
}
