package tokensecret

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// Unowned returns those of the tokens that no other AgentPool or AgentToken has, or is just making.
// The tokens must have been listed before the call, since an intent is recorded before its token exists.
func Unowned(ctx context.Context, p *reconcile.Pass, poolID string, tokens []*tfe.AgentToken) ([]*tfe.AgentToken, error) {
	if len(tokens) == 0 {
		return nil, nil
	}
	claims, err := othersClaims(ctx, p, poolID)
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(token *tfe.AgentToken) bool {
		return slices.ContainsFunc(claims, func(c claim) bool { return strings.HasPrefix(c.role, rolePrefixOf(token.Description)) })
	})
	var pools v1alpha2.AgentPoolList
	var agentTokens v1alpha2.AgentTokenList
	for _, list := range []client.ObjectList{&pools, &agentTokens} {
		if err := p.Kube.List(ctx, list); err != nil {
			return nil, fmt.Errorf("looking for the owners of the pool's other tokens: %w", err)
		}
	}
	statuses := map[reconcile.Object]*[]v1alpha2.PoolToken{}
	for _, pool := range pools.Items {
		fresh := &v1alpha2.AgentPool{ObjectMeta: pool.ObjectMeta, Spec: v1alpha2.AgentPoolSpec{Connection: pool.Spec.Connection}}
		statuses[fresh] = &fresh.Status.AgentTokens
	}
	for _, token := range agentTokens.Items {
		fresh := &v1alpha2.AgentToken{ObjectMeta: token.ObjectMeta, Spec: v1alpha2.AgentTokenSpec{Connection: token.Spec.Connection}}
		statuses[fresh] = &fresh.Status.AgentTokens
	}
	for other, status := range statuses {
		if other.GetUID() == p.Object().GetUID() || other.Connection().Organization != p.Org {
			continue
		}
		// The cache may not have the intent yet.
		if err := client.IgnoreNotFound(p.Live.Get(ctx, client.ObjectKeyFromObject(other), other)); err != nil {
			return nil, err
		}
		tokens = slices.DeleteFunc(tokens, func(token *tfe.AgentToken) bool { return listed(*status, token.ID) || intended(*status, token) })
	}
	return tokens, nil
}
