package offering

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/offering/source"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// refetchAfter keeps the passes that instances bring about from asking a module's host again and again.
const refetchAfter = 30 * time.Second

// candidate is what came of reading the module for one spec.
type candidate struct {
	digest, credentials string
	at                  time.Time

	kind     *schema.Kind
	revision v1alpha1.Revision
	err      error
}

// digest has two parts: what calls for looking up the module's ref or version anew, and the rest of what makes a revision.
func digest(spec *v1alpha1.OfferingSpec) (string, error) {
	rest, err := json.Marshal(v1alpha1.OfferingSpec{Inputs: spec.Inputs, Outputs: spec.Outputs, Providers: spec.Providers})
	return reconcile.Digest(spec.Module.Source, spec.Module.Version, spec.RestartedAt) + "/" + reconcile.Digest(rest), err
}

// revise makes the spec the newest revision, and the CRD that of the newest revision.
func (p *pass) revise(ctx context.Context, definition *metav1.PartialObjectMetadata) error {
	wanted, err := digest(&p.object.Spec)
	if err != nil {
		return err
	}
	if _, err := metav1.LabelSelectorAsSelector(p.object.Spec.NamespaceSelector); err != nil {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.namespaceSelector: %v", err)
	}
	defined := definition != nil && len(p.status.Revisions) > 0 && definition.Annotations[annotationRevision] == p.status.Revisions[0].ID
	if defined && p.status.SpecDigest == wanted {
		p.remember(nil)
		return nil
	}
	c, err := p.candidate(ctx, wanted)
	if err != nil {
		return err
	}
	var old *apiextensionsv1.CustomResourceDefinition
	if definition != nil {
		if old, err = p.wholeDefinition(ctx); err != nil {
			return err
		}
		if err := p.checkInstances(ctx, c); err != nil {
			return err
		}
	}
	if err := p.define(ctx, old, c); err != nil {
		return err
	}
	p.accept(c, old)
	return nil
}

func (p *pass) remember(c *candidate) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.candidates[p.object.UID] = c; c == nil {
		delete(p.candidates, p.object.UID)
	}
}

// candidate reads the module, unless it has done so for this spec, and either succeeded or failed a moment ago.
func (p *pass) candidate(ctx context.Context, wanted string) (*candidate, error) {
	options, err := p.sourceOptions(ctx)
	if err != nil {
		return nil, err
	}
	credentials := reconcile.Digest(options.Token, options.GitSecret)
	p.mu.Lock()
	c := p.candidates[p.object.UID]
	p.mu.Unlock()
	if c == nil || c.digest != wanted || (c.err != nil && (c.credentials != credentials || p.Now().Sub(c.at) >= refetchAfter)) {
		if err := p.CheckOrganization(ctx); err != nil {
			return nil, err
		}
		c = &candidate{digest: wanted, credentials: credentials, at: p.Now()}
		c.err = p.read(ctx, options, c)
		p.remember(c)
	}
	return c, c.err
}

func (p *pass) sourceOptions(ctx context.Context) (source.Options, error) {
	token, _, err := p.SecretValue(ctx, p.object.Connection().Token.SecretKeyRef)
	options := source.Options{ServerURL: p.env.Clients.Options().Address, Token: token, HTTP: p.env.Clients.HTTP()}
	name := string(p.object.Spec.GitSecret)
	if err != nil || name == "" {
		return options, err
	}
	secret, err := p.Secret(ctx, name)
	if err != nil {
		return options, err
	}
	if secret == nil {
		return options, reconcile.Stall(reconcile.ReasonMissingInput,
			"spec.gitSecret: Secret %q does not exist in namespace %q", name, p.Namespace)
	}
	options.GitSecret = secret.Data
	return options, nil
}

func (p *pass) read(ctx context.Context, options source.Options, c *candidate) error {
	spec := &p.object.Spec
	address, label := spec.Module, ""
	// A branch may have moved since, and an edit of the inputs does not ask for its new commits.
	if module, _, _ := strings.Cut(c.digest, "/"); strings.HasPrefix(p.status.SpecDigest, module) && len(p.status.Revisions) > 0 {
		address, label = p.status.Revisions[0].Module, p.status.Revisions[0].Version
	}
	module, err := source.Fetch(ctx, address, options)
	if _, invalid := errors.AsType[*source.InvalidError](err); invalid {
		return reconcile.Stall(ReasonInvalidModule, "spec.module: %v", err)
	}
	if err != nil {
		return fmt.Errorf("spec.module: %w", err)
	}
	label = cmp.Or(label, module.Label)
	if c.kind, err = schema.Generate(p.object, module.Files); err != nil {
		return reconcile.Stall(ReasonInvalidModule, "Version %s cannot be offered: %v", label, err)
	}
	c.revision = v1alpha1.Revision{
		Module: module.Exact, RestartedAt: spec.RestartedAt, Fixed: spec.Inputs.Fixed, Providers: spec.Providers,
		ModuleInterface: c.kind.Interface,
	}
	contents, err := json.Marshal(c.revision)
	c.revision.ID, c.revision.Version = reconcile.Digest(contents), label
	return err
}

func (p *pass) accept(c *candidate, old *apiextensionsv1.CustomResourceDefinition) {
	const mostListed = 100
	s := p.status
	if len(s.Revisions) == 0 || s.Revisions[0].ID != c.revision.ID {
		s.Rollout = &v1alpha1.RolloutStatus{}
		if old != nil {
			changes := schema.Compare(old, c.kind.CRD)
			s.Rollout.SchemaChanges = changes[:min(len(changes), mostListed)]
		}
		p.Event("VersionAccepted", "Serving %s from version %s", p.crd, c.revision.Version)
	}
	others := slices.DeleteFunc(s.Revisions, func(r v1alpha1.Revision) bool { return r.ID == c.revision.ID })
	s.Revisions = append([]v1alpha1.Revision{*c.revision.DeepCopy()}, others...)
	s.Version, s.SpecDigest, s.LeftToPlan = c.revision.Version, c.digest, c.kind.LeftToPlan
	s.StableRevision = cmp.Or(s.StableRevision, c.revision.ID)
	s.OrderRevision = s.StableRevision
	p.remember(nil)
}
