package tfeapi

import (
	"fmt"
	"io"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// costEstimate is the cost check that stands for a run.
type costEstimate struct {
	check.Result
	id string
	at time.Time
}

func costEstimateRoutes() []route {
	return []route{
		one("GET /cost-estimates/{id}", costEstimateResource, byID(readCostEstimate)),
		{"GET /cost-estimates/{id}/output", writeCostEstimate},
	}
}

// estimate returns nil when no cost check ran. Of several, it prefers one that came to a figure.
func (e *evaluation) estimate() (found *costEstimate) {
	for _, result := range e.Results {
		if result.Check == check.KindCost && result.Status != check.Skipped && (found == nil || found.Cost == nil) {
			found = &costEstimate{result, e.id("ce"), e.EvaluatedAt}
		}
	}
	return found
}

func readCostEstimate(s *session.Session, id string) (*costEstimate, error) {
	e, err := readEvaluation(s, id)
	if estimate := e.estimate(); err != nil || estimate != nil {
		return estimate, err
	}
	return nil, model.NotFound("cost estimate")
}

func (r *request) toCostEstimate(run *model.Run, stages []*model.TaskStage) (relationship, error) {
	if len(stages) == 0 {
		return relationship{}, nil
	}
	checks, err := runs.Checks(r.Session, run.ID)
	if estimate := (&evaluation{checks, run.ID}).estimate(); estimate != nil {
		return toOne("cost-estimates", estimate.id), nil
	}
	return relationship{}, err
}

type costEstimateAttributes struct {
	Status           string               `json:"status"`
	StatusTimestamps map[string]time.Time `json:"status-timestamps"`
	ErrorMessage     string               `json:"error-message,omitempty"`
	Prior            string               `json:"prior-monthly-cost,omitempty"`
	Proposed         string               `json:"proposed-monthly-cost,omitempty"`
	Delta            string               `json:"delta-monthly-cost,omitempty"`
	Resources        int                  `json:"resources-count"`
	Matched          int                  `json:"matched-resources-count"`
	Unmatched        int                  `json:"unmatched-resources-count"`
}

func costEstimateResource(_ *request, e *costEstimate) (resource, error) {
	a := costEstimateAttributes{Status: "errored", ErrorMessage: e.Reason}
	if cost := e.Cost; cost != nil {
		a.Status = "finished"
		a.Resources = len(cost.Resources)
		a.Matched = cost.Count(check.Priced) + cost.Count(check.Free)
		a.Prior = fmt.Sprintf("%.2f", cost.Before)
		a.Proposed = fmt.Sprintf("%.2f", cost.After)
		a.Delta = fmt.Sprintf("%.2f", cost.Delta)
	}
	a.Unmatched, a.StatusTimestamps = a.Resources-a.Matched, map[string]time.Time{a.Status + "-at": e.at}
	return newResource("cost-estimates", e.id, a, nil), nil
}

func writeCostEstimate(c *door.Call) error {
	var estimate *costEstimate
	if err := c.View(func(s *session.Session) (err error) {
		estimate, err = readCostEstimate(s, c.PathValue("id"))
		return err
	}); err != nil {
		return err
	}
	text := estimate.Reason
	if estimate.Cost != nil {
		text = estimate.Cost.Text()
	}
	c.Response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(c.Response, text) // A client that has hung up wants no more.
	return nil
}
