package agentpool

import (
	"context"
	"fmt"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tokensecret"
)

// labelPoolID is on the tokens' Secret.
const labelPoolID = "agentPoolID"

func (r *reconciler) remote() reconcile.Remote[tfe.AgentPool] {
	return reconcile.Remote[tfe.AgentPool]{
		Noun: "agent pool", Name: r.obj.Spec.Name, Adoption: r.obj.Spec.AdoptionPolicy,
		IDOf: func(pool *tfe.AgentPool) string { return pool.ID },
		Read: r.TFE.AgentPools.Read,
		Find: r.TFE.FindAgentPool,
		Create: func(ctx context.Context) (*tfe.AgentPool, error) {
			options := tfe.AgentPoolCreateOptions{Name: &r.obj.Spec.Name, OrganizationScoped: r.organizationScoped()}
			return r.TFE.AgentPools.Create(ctx, r.Org, options)
		},
		Preview: r.tokensLostToAdoption,
	}
}

func (r *reconciler) syncPool(ctx context.Context) (err error) {
	r.audit = r.BeginAudit()
	var provenance reconcile.Provenance
	if r.pool, provenance, err = r.remote().Ensure(ctx, r.Pass); err != nil {
		return err
	}
	r.audit.Due = r.audit.Due || provenance != reconcile.Known
	if r.pool.Name != r.obj.Spec.Name {
		r.pool, err = r.TFE.AgentPools.Update(ctx, r.pool.ID, tfe.AgentPoolUpdateOptions{Name: &r.obj.Spec.Name})
	}
	return err
}

func (r *reconciler) tokensLostToAdoption(ctx context.Context, pool *tfe.AgentPool) ([]reconcile.Change, error) {
	tokens, err := r.TFE.ListAgentTokens(ctx, pool.ID)
	if err != nil {
		return nil, err
	}
	tokens, err = tokensecret.Unowned(ctx, r.Pass, pool.ID, tokens)
	var changes []reconcile.Change
	for _, token := range tokens {
		changes = append(changes, reconcile.Change{Subject: fmt.Sprintf("agent token %q", token.Description), Deletes: true})
	}
	return changes, err
}

func (r *reconciler) secretName() string { return v1alpha2.DerivedName("", r.obj.Name, "-agent-pool") }

func (r *reconciler) tokens() tokensecret.Tokens {
	return tokensecret.Tokens{
		PoolID: r.pool.ID, Want: r.obj.Spec.AgentTokens, Status: &r.obj.Status.AgentTokens, Exclusive: true,
		SecretName: r.secretName(), Labels: map[string]string{labelPoolID: r.pool.ID},
	}
}

func (r *reconciler) syncTokens(ctx context.Context) error {
	r.audit.Start()
	if err := r.tokens().Sync(ctx, r.Pass, r.audit.Due); err != nil {
		return err
	}
	r.audit.Done()
	return nil
}
