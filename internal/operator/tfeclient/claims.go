package tfeclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// claimStore is where one kind of object keeps its claims.
type claimStore interface {
	read(ctx context.Context, id string) (loamapi.Claims, error)
	swap(ctx context.Context, id, role string, swap loamapi.ClaimSwap) error
}

// claimStore returns nil for an object that has no place for claims. Only loam's own store swaps atomically.
func (c *Client) claimStore(id string) claimStore {
	prefix, _, _ := strings.Cut(id, "-")
	switch {
	case c.IsLoam():
		return serverClaims{c}
	case prefix == "ws":
		return tagClaims{c.Workspaces.ListTagBindings, c.bindWorkspaceTag}
	case prefix == "prj":
		return tagClaims{c.Projects.ListTagBindings, c.bindProjectTag}
	case prefix == "varset":
		return descriptionClaims{c, "varsets"}
	case prefix == "polset":
		return descriptionClaims{c, "policy-sets"}
	}
	return nil
}

// Claims returns the holder of each role on an object. It returns nil, as opposed to an empty map, for an object
// that is out of sight or has no place for claims.
func (c *Client) Claims(ctx context.Context, id string) (loamapi.Claims, error) {
	store := c.claimStore(id)
	if store == nil {
		return nil, nil
	}
	claims, err := OrNone(store.read(ctx, id))
	if err != nil {
		return nil, fmt.Errorf("reading the owner of %s: %w", id, err)
	}
	return claims, nil
}

// SwapClaim replaces the holder of a role, on an object that Claims has found a place on. The error is a Conflict if
// the holder is found not to be the previous one.
func (c *Client) SwapClaim(ctx context.Context, id, role string, swap loamapi.ClaimSwap) error {
	if err := c.claimStore(id).swap(ctx, id, role, swap); err != nil {
		return fmt.Errorf("recording the owner of %s: %w", id, err)
	}
	return nil
}

type serverClaims struct{ client *Client }

func (s serverClaims) read(ctx context.Context, id string) (loamapi.Claims, error) {
	return getJSON[loamapi.Claims](ctx, s.client, loamapi.RouteClaims, id)
}

func (s serverClaims) swap(ctx context.Context, id, role string, swap loamapi.ClaimSwap) error {
	body, err := json.Marshal(swap)
	if err != nil {
		return err
	}
	resp, err := s.client.send(ctx, loamapi.RouteSwapClaim, bytes.NewReader(body), id, role)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
