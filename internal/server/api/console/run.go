package console

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/overview"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

type runPage struct {
	*overview.RunSummary
	Can model.Permissions
	// MayStop is whether the caller may discard or cancel it.
	MayStop  bool
	Apply    *model.Job
	Report   recovery.Report
	Checks   loamapi.RunChecks
	Tasks    []*model.TaskResult
	Timeline []moment
	// Diff is nil until there is a plan. NoDiff says why a plan cannot be shown.
	Diff   *diff
	NoDiff string
}

func run(r *request, s *session.Session) (p *runPage, err error) {
	p = &runPage{}
	if p.RunSummary, err = overview.SummarizeRun(s, r.PathValue("run")); err != nil {
		return p, err
	}
	if err := r.within(p.Organization); err != nil {
		return p, err
	}
	details, err := runs.Describe(s, p.Run)
	if err != nil {
		return p, err
	}
	apply, err := runs.Job(s, model.PhaseApply, p.ApplyID)
	if err != nil {
		return p, err
	}
	if p.Report, err = runs.Report(s, p.ID); err != nil {
		return p, err
	}
	if p.Checks, err = runs.Checks(s, p.ID); err != nil {
		return p, err
	}
	if p.Timeline, err = timelineOf(s, p.RunSummary); err != nil {
		return p, err
	}
	r.placeIn(p.Place)
	isOwn := p.CreatedBy == r.frame.Account.ID && p.ConfirmedBy == ""
	p.Can, p.MayStop = details.Can, details.Can.Has(model.ApplyRuns) || (details.Can.Has(model.PlanRuns) && isOwn)
	p.Apply = apply.Job
	for _, stage := range details.Stages {
		results, err := runs.TaskResults(s, stage)
		if err != nil {
			return p, err
		}
		p.Tasks = append(p.Tasks, results...)
	}
	return p, nil
}

func (p *runPage) readBlobs(r *request) error {
	if p.Pruned {
		p.NoDiff = "The plan was older than the server keeps them, and has been removed."
	}
	if p.PlanJSONBlobID == "" || p.Plan.Status != model.JobFinished {
		return nil
	}
	plan, err := runs.RedactedPlan(r.Context(), r.Service, r.Caller, p.PlanID)
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		p.NoDiff = sentence(refusal.Detail) + " Read the plan's log instead."
		return nil
	}
	if err == nil {
		p.Diff = diffOf(r, plan, p.Place)
	}
	return err
}

type costRow struct {
	check.ResourceCost
	Known bool
	Delta float64
}

// Costs lists the resources whose cost changes or is not known, the largest change first.
func (p *runPage) Costs() (rows []costRow) {
	for _, c := range p.Checks.Cost.Resources {
		row := costRow{ResourceCost: c, Known: c.Before != nil && c.After != nil}
		if row.Known {
			row.Delta = *c.After - *c.Before
		}
		if c.Pricing != check.Free && (!row.Known || row.Delta != 0) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b costRow) int { return cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)) })
	return rows
}

func onRun(do func(s *session.Session, id, comment string) error) handler {
	return act(func(r *request, s *session.Session) error {
		return do(s, r.PathValue("run"), strings.TrimSpace(r.text("comment")))
	})
}

func comment(s *session.Session, id, text string) error { return only(runs.AddComment(s, id, text)) }

func override(s *session.Session, id, reason string) error {
	// The refusal undoes the override, and tells nothing to those who may not give one.
	if err := runs.Override(s, id, reason); err != nil || reason != "" {
		return err
	}
	return model.Invalid("comment", "say why the checks are overridden")
}
