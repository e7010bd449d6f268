package tokensecret

import (
	"context"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// An AgentToken claims the name of each of its tokens on the pool, before it makes the token. A claim on the token itself
// would come too late: the pool's owner in another cluster hears of the new token at once, and revokes it.
const rolePrefix = "token-"

var agentTokenKind = v1alpha2.GroupVersion.WithKind("AgentToken")

// The UID of the object follows, since tokens of two objects may have one name.
func rolePrefixOf(name string) string { return rolePrefix + reconcile.Digest(name) + "-" }

// Names returns the names of tokens.
func Names(tokens []v1alpha2.PoolToken) (names []string) {
	for _, token := range tokens {
		names = append(names, token.Name)
	}
	return names
}

// ClaimNames makes these the names of tokens that the object has a claim on in a pool.
func ClaimNames(ctx context.Context, p *reconcile.Pass, poolID string, names []string) error {
	claims, err := p.TFE.Claims(ctx, poolID)
	if claims == nil {
		return err
	}
	me, err := p.Self(ctx)
	if err != nil {
		return err
	}
	swaps := map[string]loamapi.ClaimSwap{}
	for role, holder := range claims {
		if strings.HasPrefix(role, rolePrefix) && strings.HasSuffix(role, me.UID) {
			swaps[role] = loamapi.ClaimSwap{Previous: holder}
		}
	}
	for _, name := range names {
		role := rolePrefixOf(name) + me.UID
		swaps[role] = loamapi.ClaimSwap{Previous: claims[role], Holder: me.String()}
	}
	for role, swap := range swaps {
		if swap.Previous == swap.Holder {
			continue
		}
		if err := p.TFE.SwapClaim(ctx, poolID, role, swap); err != nil {
			return err
		}
	}
	return nil
}

type claim struct {
	role  string
	owner reconcile.Owner
}

// othersClaims returns the claims of the other AgentTokens that are not known to be gone.
func othersClaims(ctx context.Context, p *reconcile.Pass, poolID string) (others []claim, err error) {
	claims, err := p.TFE.Claims(ctx, poolID)
	if err != nil {
		return nil, err
	}
	for role, holder := range claims {
		owner := reconcile.ParseOwner(holder)
		if !strings.HasPrefix(role, rolePrefix) || owner.UID == reconcile.OwnerOf(p.Object()).UID {
			continue
		}
		gone, err := p.Gone(ctx, agentTokenKind, owner)
		if err != nil {
			return nil, err
		}
		if !gone {
			others = append(others, claim{role, owner})
		}
	}
	return others, nil
}

// OtherKeepers names the AgentTokens that have a claim in a pool, once for each of their tokens.
func OtherKeepers(ctx context.Context, p *reconcile.Pass, poolID string) (names []string, err error) {
	claims, err := othersClaims(ctx, p, poolID)
	for _, c := range claims {
		names = append(names, p.Describe(ctx, agentTokenKind.Kind, c.owner))
	}
	return names, err
}
