package tfeclient

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// ApproveRun applies a run that waits. A server other than loam's gets only the comment.
func (c *Client) ApproveRun(ctx context.Context, id string, approval loamapi.Approval) error {
	if !c.IsLoam() {
		approval.OnBehalfOf = ""
	}
	return Do(ctx, c.Client, http.MethodPost, "runs/"+url.PathEscape(id)+"/actions/apply", &approval, nil)
}

// ApproveStackPlan approves one round of one deployment.
func (c *Client) ApproveStackPlan(ctx context.Context, planID string, approval loamapi.Approval) error {
	body, err := json.Marshal(approval)
	if err != nil {
		return err
	}
	resp, err := c.send(ctx, loamapi.RouteApprovePlan, bytes.NewReader(body), planID)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
