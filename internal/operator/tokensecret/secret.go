package tokensecret

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// annotationIDs maps the Secret's keys to the IDs of their tokens, in JSON.
const annotationIDs = "loam.dev/agent-token-ids"

// secret is the Secret as it should be, and as it was last read or written.
type secret struct {
	object, stored *corev1.Secret
	ids            map[string]string
}

func (t Tokens) readSecret(ctx context.Context, p *reconcile.Pass) (*secret, error) {
	stored, err := p.Secret(ctx, t.SecretName)
	if err != nil {
		return nil, err
	}
	s := &secret{object: stored.DeepCopy(), stored: stored, ids: map[string]string{}}
	if stored == nil {
		s.object = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.Object().GetNamespace(), Name: t.SecretName}}
	} else if !p.Controls(stored, t.marks(stored)) {
		return nil, reconcile.Stall(reconcile.ReasonNotOwned,
			"Secret %q exists and does not belong to this object, so the tokens are not written to it", t.SecretName)
	}
	s.object.Labels = labels.Merge(s.object.Labels, t.Labels)
	s.object.Annotations = labels.Merge(s.object.Annotations, t.Annotations)
	if json.Unmarshal([]byte(s.object.Annotations[annotationIDs]), &s.ids) != nil || s.ids == nil {
		// The HCP Terraform Operator notes the IDs in the status alone.
		s.ids = map[string]string{}
		for _, have := range *t.Status {
			if have.ID != "" && s.holds(have.Name) {
				s.ids[have.Name] = have.ID
			}
		}
	}
	return s, p.Own(s.object)
}

// marks tells whether the Secret is one that an earlier object kept for the same pool.
func (t Tokens) marks(s *corev1.Secret) bool {
	return labels.SelectorFromValidatedSet(t.Labels).Matches(labels.Set(s.Labels)) &&
		labels.SelectorFromValidatedSet(t.Annotations).Matches(labels.Set(s.Annotations))
}

func (s *secret) holds(name string) bool { return len(s.object.Data[name]) > 0 }

func (s *secret) put(name string, token *tfe.AgentToken) {
	if s.object.Data == nil {
		s.object.Data = map[string][]byte{}
	}
	s.object.Data[name], s.ids[name] = []byte(token.Token), token.ID
}

func (s *secret) keepOnly(kept []v1alpha2.PoolToken) {
	for name := range s.ids {
		if !slices.Contains(Names(kept), name) {
			delete(s.object.Data, name)
			delete(s.ids, name)
		}
	}
}

func (s *secret) save(ctx context.Context, p *reconcile.Pass) error {
	ids, err := json.Marshal(s.ids)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&s.object.ObjectMeta, annotationIDs, string(ids))
	if equality.Semantic.DeepEqual(s.object, s.stored) {
		return nil
	}
	if err := p.Write(ctx, s.object); err != nil {
		return fmt.Errorf("writing Secret %q: %w", s.object.Name, err)
	}
	s.stored = s.object.DeepCopy()
	return nil
}

// Release frees the Secret of its owner, so that it outlives it.
func Release(ctx context.Context, p *reconcile.Pass, secretName string) error {
	s, err := p.Secret(ctx, secretName)
	if s == nil || !metav1.IsControlledBy(s, p.Object()) {
		return err
	}
	if err := controllerutil.RemoveControllerReference(p.Object(), s, p.Kube.Scheme()); err != nil {
		return err
	}
	return p.Write(ctx, s)
}
