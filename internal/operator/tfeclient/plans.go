package tfeclient

import (
	"context"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Plan is a run's plan with the counts that go-tfe's type lacks. Only loam's server has moves and forgets.
type Plan struct {
	ID           string         `jsonapi:"primary,plans"`
	Status       tfe.PlanStatus `jsonapi:"attr,status"`
	HasChanges   bool           `jsonapi:"attr,has-changes"`
	Additions    int            `jsonapi:"attr,resource-additions"`
	Updates      int            `jsonapi:"attr,resource-changes"`
	Destructions int            `jsonapi:"attr,resource-destructions"`
	Imports      int            `jsonapi:"attr,resource-imports"`
	Moves        int            `jsonapi:"attr,resource-moves"`
	Forgets      int            `jsonapi:"attr,resource-forgets"`
	LogReadURL   string         `jsonapi:"attr,log-read-url"`
}

// Changes returns the plan's counts.
func (p *Plan) Changes() loamapi.Changes {
	return loamapi.Changes{Add: p.Additions, Change: p.Updates, Destroy: p.Destructions, Import: p.Imports, Move: p.Moves, Forget: p.Forgets}
}

// ReadPlan reads a plan by its id.
func ReadPlan(ctx context.Context, client *tfe.Client, id string) (*Plan, error) {
	plan := &Plan{}
	return plan, Do(ctx, client, http.MethodGet, "plans/"+url.PathEscape(id), nil, plan)
}

// ScanPlan is tffile.ScanPlan of a finished plan, as the server shows it to those who may only read.
func (c *Client) ScanPlan(ctx context.Context, id string, visit func(part *tffile.Plan, whole bool)) error {
	base := c.BaseURL()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("plans", id, "json-output-redacted").String(), nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return tffile.ScanPlan(resp.Body, visit)
}
