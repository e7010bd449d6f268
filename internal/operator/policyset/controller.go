// Package policyset reconciles the PolicySet kind.
package policyset

import (
	"context"
	"encoding/json"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Setup adds the controller to a manager.
func Setup(env *reconcile.Env, options reconcile.Options) error {
	return reconcile.Register(env, options, reconcile.Kind[*v1alpha1.PolicySet]{
		Steps: func(rp *reconcile.Pass, set *v1alpha1.PolicySet) []reconcile.Step {
			p := &pass{Pass: rp, spec: &set.Spec, status: &set.Status}
			return []reconcile.Step{
				{Name: "checks", Run: p.readSpec},
				{Name: "policy set", Run: p.sync},
				{Name: "files", Run: p.awaitUpload},
			}
		},
		Ownership: &reconcile.Ownership[*v1alpha1.PolicySet]{
			ID:    func(set *v1alpha1.PolicySet) *string { return &set.Status.ID },
			Names: func(set *v1alpha1.PolicySet) []string { return []string{set.Spec.Name} },
			Shape: shape,
		},
		Retains: func(set *v1alpha1.PolicySet) bool { return set.Spec.DeletionPolicy == v1alpha2.DeletionRetain },
		Finalize: func(rp *reconcile.Pass, set *v1alpha1.PolicySet) []reconcile.Step {
			p := &pass{Pass: rp, spec: &set.Spec, status: &set.Status}
			return []reconcile.Step{{Name: "deleting the policy set", Run: p.delete}}
		},
	})
}

// shape is what the set checks, and where.
func shape(set *v1alpha1.PolicySet) []string {
	spec := set.Spec
	spec.Connection, spec.Description, spec.AdoptionPolicy, spec.DeletionPolicy = v1alpha2.Connection{}, "", "", ""
	text, _ := json.Marshal(spec) // It was read from JSON.
	return []string{string(text)}
}

// pass is what the steps of one reconciliation share.
type pass struct {
	*reconcile.Pass
	spec   *v1alpha1.PolicySetSpec
	status *v1alpha1.PolicySetStatus
	checks check.Settings
	files  map[string][]byte
	// missing is a project or a workspace that does not exist. The others are guarded all the same.
	missing error
}

func (p *pass) identity() reconcile.Remote[tfe.PolicySet] {
	return reconcile.Remote[tfe.PolicySet]{
		Noun: "policy set", Name: p.spec.Name, Adoption: p.spec.AdoptionPolicy,
		IDOf: func(set *tfe.PolicySet) string { return set.ID },
		Read: p.TFE.PolicySets.Read,
		Find: p.TFE.FindPolicySet,
		// It applies nowhere until it is filled, so that no run sees half of it.
		Create: func(ctx context.Context) (*tfe.PolicySet, error) {
			return p.TFE.PolicySets.Create(ctx, p.Org, tfe.PolicySetCreateOptions{
				Name: &p.spec.Name, Description: &p.spec.Description, Kind: tfe.OPA, Overridable: &p.spec.Overridable,
			})
		},
		Preview: p.changes,
	}
}

func (p *pass) readSpec(ctx context.Context) error {
	text, err := json.Marshal(p.spec.Checks)
	if err == nil {
		err = json.Unmarshal(text, &p.checks)
	}
	if err == nil {
		err = p.checks.ValidateInherited()
	}
	if err != nil {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.%v", err)
	}
	if !p.checks.IsZero() && !p.TFE.IsLoam() {
		return reconcile.Stall(reconcile.ReasonInvalidSpec,
			"spec.checks: only loam's server runs these; for another, give files with a policies.hcl")
	}
	p.files, err = p.Files(ctx, p.spec.Files, p.spec.FilesFrom)
	return err
}

func (p *pass) sync(ctx context.Context) error {
	set, _, err := p.identity().Ensure(ctx, p.Pass)
	if err != nil {
		return err
	}
	changes, err := p.changes(ctx, set)
	if err == nil {
		err = reconcile.Apply(ctx, changes)
	}
	if err != nil {
		return err
	}
	return p.missing
}

func (p *pass) changes(ctx context.Context, set *tfe.PolicySet) ([]reconcile.Change, error) {
	checks, err := p.checksChanges(ctx, set)
	if err != nil {
		return nil, err
	}
	gained, lost, err := p.reachChanges(ctx, set)
	// What is to be guarded both before and after is never unguarded in between.
	if p.TFE.IsLoam() || p.spec.Global {
		return slices.Concat(p.filesChanges(set), checks, gained, p.settingsChanges(set), lost), err
	}
	// Other servers let a global set take no projects.
	return slices.Concat(p.filesChanges(set), p.settingsChanges(set), gained, lost), err
}

func (p *pass) settingsChanges(set *tfe.PolicySet) []reconcile.Change {
	spec, overridable := p.spec, ptr.Deref(set.Overridable, false)
	description, _ := tfeclient.SplitDescription(set.Description)
	if set.Name == spec.Name && description == spec.Description && set.Global == spec.Global && overridable == spec.Overridable {
		return nil
	}
	change := reconcile.Change{Subject: "settings", Apply: func(ctx context.Context) error {
		described, err := p.TFE.WithClaimNote(ctx, set.ID, spec.Description)
		if err != nil {
			return err
		}
		_, err = p.TFE.PolicySets.Update(ctx, set.ID, tfe.PolicySetUpdateOptions{
			Name: &spec.Name, Description: &described, Global: &spec.Global, Overridable: &spec.Overridable,
		})
		return err
	}}
	if set.Global && !spec.Global {
		change.Subject, change.Deletes = "its hold on every workspace", true
	}
	return []reconcile.Change{change}
}
