package report

import (
	"context"
	"errors"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/review"
)

// lasting tells whether an error would come again.
func lasting(err error) bool {
	return tfeclient.Refused(err) || errors.Is(err, tffile.ErrLargePart) || errors.Is(err, tffile.ErrNotPlan) || errors.Is(err, errNotOurs)
}

// readChanges fills in the counts, the resources and the diff, from the plans that are finished.
func (m *maker) readChanges(ctx context.Context, parts []Part) {
	var planned []Part
	var ids []string
	for _, part := range parts {
		if !part.Spent && part.Plan.Status == tfe.PlanFinished {
			planned, ids = append(planned, part), append(ids, part.Plan.ID)
		}
	}
	if len(planned) == 0 {
		return
	}
	basis := reconcile.Digest(ids)
	if basis == m.last.Basis && m.lastData != nil {
		m.report.Basis, m.report.Counts, m.report.Resources = basis, m.last.Counts, m.last.Resources
		m.keep(v1alpha2.ReportKeyDiff, m.lastData[v1alpha2.ReportKeyDiff])
		return
	}

	found := m.gatherer()
	complete := len(parts) == len(m.subject.Parts)
	for _, part := range planned {
		if !part.Plan.HasChanges {
			continue
		}
		err := m.TFE.ScanPlan(ctx, part.Plan.ID, func(piece *tffile.Plan, whole bool) { found.AddPiece(part.Component, piece, whole) })
		if m.lacks("the resources of "+part.RunID, err) {
			complete = false
		}
	}
	m.showChanges(found.Entry())
	m.report.Basis = basis
	// Counts that are too low would be taken at their word.
	if !complete || m.subject.Partial {
		m.report.Basis, m.report.Counts = "", nil
	}
}

func (m *maker) gatherer() *review.Gatherer {
	return &review.Gatherer{Listed: m.subject.Listed, LongestDiff: longestDiff}
}

func (m *maker) showChanges(found review.Entry) {
	m.report.Counts = &v1alpha2.ActionCounts{}
	for action, count := range found.Counts {
		*m.report.Counts.Of(v1alpha2.Action(action)) = int32(count)
	}
	for _, r := range found.Resources {
		m.report.Resources = append(m.report.Resources, v1alpha2.PlannedResource{Action: v1alpha2.Action(r.Action), Address: r.Address})
	}
	m.keep(v1alpha2.ReportKeyDiff, found.Diff)
}
