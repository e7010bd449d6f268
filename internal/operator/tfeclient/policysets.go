package tfeclient

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// FindPolicySet returns the policy set of a name.
func (c *Client) FindPolicySet(ctx context.Context, org, name string) (*tfe.PolicySet, error) {
	items, err := AllOf(ctx, c.PolicySets.List, org, tfe.PolicySetListOptions{Search: name})
	return pick(MissingError{"policy set", name, org}, items, err, func(s *tfe.PolicySet) bool { return s.Name == name })
}

type policySetChecks struct {
	Checks check.Settings `json:"checks"`
}

// PolicySetChecks reads the attribute that loam's server adds to a set.
func (c *Client) PolicySetChecks(ctx context.Context, id string) (check.Settings, error) {
	set, err := attributesOf[policySetChecks](ctx, c, "policy-sets", id)
	return set.Checks, err
}

// SetPolicySetChecks replaces that attribute.
func (c *Client) SetPolicySetChecks(ctx context.Context, id string, checks check.Settings) error {
	return setAttributes(ctx, c, "policy-sets", id, policySetChecks{checks})
}

// LinkPolicySet adds an entry to one of a set's lists, such as "project-exclusions", or removes it.
func (c *Client) LinkPolicySet(ctx context.Context, id, list, target string, linked bool) error {
	method, kind := http.MethodDelete, "workspaces"
	if linked {
		method = http.MethodPost
	}
	if strings.HasPrefix(list, "project") {
		kind = "projects"
	}
	return Do(ctx, c.Client, method, "policy-sets/"+url.PathEscape(id)+"/relationships/"+list,
		&payload{[]any{relate(kind, target).Data}}, nil)
}
