package tfeclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	tfe "github.com/hashicorp/go-tfe"
)

// Output is an output of a state. Unlike go-tfe's, it keeps the value as sent, so numbers stay exact.
type Output struct {
	Name      string `json:"name"`
	Sensitive bool   `json:"sensitive"`
	// Undeclared is set, by loam's server, for one that is sensitive because a secret went into it.
	Undeclared bool            `json:"undeclared-sensitive"`
	Value      json.RawMessage `json:"value"`
}

// Null reports whether the output has no value.
func (o Output) Null() bool { return len(o.Value) == 0 || string(o.Value) == "null" }

type outputList struct {
	*tfe.Pagination
	Items []*resource[Output]
}

// Outputs returns the outputs of a state version, sensitive values included.
func (c *Client) Outputs(ctx context.Context, stateVersionID string) ([]Output, error) {
	resources, err := All(func(page tfe.ListOptions) (*outputList, error) {
		list, err := exchange[[]*resource[Output]](ctx, c, http.MethodGet, "state-versions/"+url.PathEscape(stateVersionID)+"/outputs", &page)
		return &outputList{list.Meta.Pagination, list.Data}, err
	})
	if err != nil {
		return nil, err
	}
	outputs := make([]Output, len(resources))
	for i, listed := range resources {
		outputs[i] = listed.Attributes
		if outputs[i].Sensitive && outputs[i].Null() {
			// A list may withhold what the output's own route gives.
			one, err := attributesOf[Output](ctx, c, "state-version-outputs", listed.ID)
			if err != nil {
				return nil, fmt.Errorf("reading output %s: %w", outputs[i].Name, err)
			}
			outputs[i].Value = one.Value
		}
	}
	return outputs, nil
}
