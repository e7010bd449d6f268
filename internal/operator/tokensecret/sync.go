// Package tokensecret keeps an agent pool's tokens in a Secret, for an AgentPool or an AgentToken.
//
// A token's value is shown once, when it is made. So the intent goes into the status first, then the value
// goes into the Secret together with its ID, and only then is a token that it replaces revoked.
package tokensecret

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// clockSkew is how far the server's clock may be behind the operator's.
const clockSkew = time.Minute

// Tokens are the tokens that one object keeps.
type Tokens struct {
	PoolID string
	Want   []v1alpha2.PoolToken
	// Status points into the object's status.
	Status *[]v1alpha2.PoolToken
	// Exclusive revokes the pool's tokens that no object owns.
	Exclusive bool

	SecretName string
	// Labels and Annotations go on the Secret. One that has no owner is taken over if it has them all.
	Labels, Annotations map[string]string
}

// Sync makes the tokens exist, in the pool and in the Secret. Unless audit is set, it asks the server
// only when the spec, the status and the Secret disagree.
func (t Tokens) Sync(ctx context.Context, p *reconcile.Pass, audit bool) error {
	for i, want := range t.Want {
		if problems := validation.IsConfigMapKey(want.Name); len(problems) > 0 {
			return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.agentTokens[%d] (%s) cannot be a key of a Secret: %s",
				i, want.Name, strings.Join(problems, "; "))
		}
	}
	secret, err := t.readSecret(ctx, p)
	if err != nil {
		return err
	}
	if audit || !t.settled(secret) {
		if err := t.converge(ctx, p, secret); err != nil {
			return err
		}
	}
	return secret.save(ctx, p)
}

func (t Tokens) settled(secret *secret) bool {
	return len(secret.ids) == len(t.Want) && slices.EqualFunc(t.Want, *t.Status, func(want, have v1alpha2.PoolToken) bool {
		return want.Name == have.Name && have.ID != "" && secret.ids[want.Name] == have.ID && secret.holds(want.Name)
	})
}

func (t Tokens) converge(ctx context.Context, p *reconcile.Pass, secret *secret) error {
	remote, err := p.TFE.ListAgentTokens(ctx, t.PoolID)
	if err != nil {
		return err
	}
	// The status lists all that this object has made until they are revoked, even if the Secret is lost.
	for name, id := range secret.ids {
		if !listed(*t.Status, id) {
			*t.Status = append(*t.Status, v1alpha2.PoolToken{Name: name, ID: id})
		}
	}
	var kept []v1alpha2.PoolToken
	for _, want := range t.Want {
		var token *tfe.AgentToken
		if i := slices.IndexFunc(remote, func(r *tfe.AgentToken) bool { return r.ID == secret.ids[want.Name] }); i >= 0 &&
			secret.holds(want.Name) {
			token = remote[i]
		} else if token, err = t.create(ctx, p, secret, want.Name); err != nil {
			return fmt.Errorf("creating token %q: %w", want.Name, err)
		}
		kept = append(kept, v1alpha2.PoolToken{
			Name: want.Name, ID: token.ID, CreatedAt: unix(token.CreatedAt), LastUsedAt: unix(token.LastUsedAt),
		})
	}
	if err := t.revokeAllBut(ctx, p, kept, remote); err != nil {
		return err
	}
	secret.keepOnly(kept)
	*t.Status = kept
	return nil
}

func (t Tokens) create(ctx context.Context, p *reconcile.Pass, secret *secret, name string) (*tfe.AgentToken, error) {
	// A token made for a Secret that cannot be written would be made again on every try.
	if secret.stored == nil {
		if err := secret.save(ctx, p); err != nil {
			return nil, err
		}
	}
	intent := slices.IndexFunc(*t.Status, func(have v1alpha2.PoolToken) bool { return have.Name == name && have.ID == "" })
	if intent < 0 {
		*t.Status = append(*t.Status, v1alpha2.PoolToken{Name: name, CreatedAt: p.Now().Unix()})
	}
	if err := p.Save(ctx); err != nil {
		return nil, err
	}
	token, err := p.TFE.AgentTokens.Create(ctx, t.PoolID, tfe.AgentTokenCreateOptions{Description: &name})
	if err != nil {
		return nil, err
	}
	*t.Status = append(*t.Status, v1alpha2.PoolToken{Name: name, ID: token.ID})
	secret.put(name, token)
	if err := secret.save(ctx, p); err != nil {
		return nil, err
	}
	p.Event("TokenCreated", "Created agent token %q (%s) in Secret %q", name, token.ID, t.SecretName)
	return token, nil
}

// RevokeAll revokes the object's own tokens, and leaves the Secret alone.
func (t Tokens) RevokeAll(ctx context.Context, p *reconcile.Pass) error {
	if len(*t.Status) == 0 {
		return nil
	}
	remote, err := p.TFE.ListAgentTokens(ctx, t.PoolID)
	if tfeclient.NotFound(err) {
		err = p.CheckOrganization(ctx) // The tokens have gone with their pool.
	}
	if err != nil {
		return err
	}
	t.Exclusive = false
	if err := t.revokeAllBut(ctx, p, nil, remote); err != nil {
		return err
	}
	*t.Status = nil
	return nil
}

func (t Tokens) revokeAllBut(ctx context.Context, p *reconcile.Pass, kept []v1alpha2.PoolToken, remote []*tfe.AgentToken) error {
	// Tokens of the status need not be among remote: they may be of the pool that the spec named before.
	var doomed []*tfe.AgentToken
	for _, have := range *t.Status {
		if have.ID != "" && !listed(kept, have.ID) {
			doomed = append(doomed, &tfe.AgentToken{ID: have.ID, Description: have.Name})
		}
	}
	strays := slices.DeleteFunc(slices.Clone(remote), func(token *tfe.AgentToken) bool {
		return listed(*t.Status, token.ID) || !t.Exclusive && !intended(*t.Status, token)
	})
	strays, err := Unowned(ctx, p, t.PoolID, strays)
	if err != nil {
		return err
	}
	for _, token := range append(doomed, strays...) {
		if err := p.TFE.AgentTokens.Delete(ctx, token.ID); err == nil {
			p.Event("TokenRevoked", "Revoked agent token %q (%s)", token.Description, token.ID)
		} else if !tfeclient.NotFound(err) {
			return fmt.Errorf("revoking token %q: %w", token.Description, err)
		}
	}
	return nil
}

func listed(tokens []v1alpha2.PoolToken, id string) bool {
	return slices.ContainsFunc(tokens, func(token v1alpha2.PoolToken) bool { return token.ID == id })
}

// intended tells whether the token is one that an object set out to make, and has not recorded.
func intended(status []v1alpha2.PoolToken, token *tfe.AgentToken) bool {
	return token.LastUsedAt.IsZero() && slices.ContainsFunc(status, func(intent v1alpha2.PoolToken) bool {
		return intent.ID == "" && intent.Name == token.Description && token.CreatedAt.After(time.Unix(intent.CreatedAt, 0).Add(-clockSkew))
	})
}

func unix(t time.Time) int64 { return max(t.Unix(), 0) }
