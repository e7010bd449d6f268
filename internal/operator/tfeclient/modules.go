package tfeclient

import (
	"context"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// CreatePinnedConfiguration makes a configuration version that starts no run. On loam's server, its runs fetch no newer
// modules than were last applied under the same pin.
func (c *Client) CreatePinnedConfiguration(
	ctx context.Context, workspaceID, pin string, speculative bool,
) (*tfe.ConfigurationVersion, error) {
	type options struct {
		Type          string `jsonapi:"primary,configuration-versions"`
		AutoQueueRuns bool   `jsonapi:"attr,auto-queue-runs"`
		Speculative   bool   `jsonapi:"attr,speculative,omitempty"`
		ModulePin     string `jsonapi:"attr,module-pin,omitempty"`
	}
	body := options{Speculative: speculative}
	if c.IsLoam() {
		body.ModulePin = pin
	}
	created := &tfe.ConfigurationVersion{}
	return created, Do(ctx, c.Client, http.MethodPost, "workspaces/"+url.PathEscape(workspaceID)+"/configuration-versions", &body, created)
}

// RunExtras are the attributes that loam's server adds to a run, once it is planned.
type RunExtras struct {
	HoldReason string           `json:"hold-reason"`
	Modules    []loamapi.Module `json:"modules"`
}

// RunExtras are empty from any other server.
func (c *Client) RunExtras(ctx context.Context, id string) (RunExtras, error) {
	if !c.IsLoam() {
		return RunExtras{}, nil
	}
	return attributesOf[RunExtras](ctx, c, "runs", id)
}
