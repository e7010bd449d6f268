package team

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// ReasonNotAllowed means that a Team may not write to the namespace of its tokenSecret.
const ReasonNotAllowed = "NamespaceNotAllowed"

const (
	// annotationProject marks the Secret, since an owner reference cannot cross namespaces. The project outlasts a rename.
	annotationProject = "loam.dev/team-project-id"
	annotationTokenID = "loam.dev/team-token-id"
	tokenKey          = "token"
)

func holds(secret *corev1.Secret, tokenID string) bool {
	return secret.Annotations[annotationTokenID] == tokenID && len(secret.Data[tokenKey]) > 0
}

func put(secret *corev1.Secret, token *tfe.TeamToken) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[tokenKey] = []byte(token.Token)
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, annotationTokenID, token.ID)
}

// mayWrite comes before any look into another namespace, so that a Team learns nothing of one that has not let it in.
func (p *pass) mayWrite(ctx context.Context, namespace string) error {
	if !p.env.ActsIn(namespace) {
		return reconcile.Stall(ReasonNotAllowed, "spec.tokenSecret.namespace: the operator is limited to other namespaces than %q", namespace)
	}
	if namespace == p.Namespace || slices.Contains(p.env.PlatformNamespaces, p.Namespace) {
		return nil
	}
	var target corev1.Namespace
	err := p.Live.Get(ctx, client.ObjectKey{Name: namespace}, &target)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return err
	}
	if target.Annotations[v1alpha1.AnnotationAcceptsTeamsFrom] == p.Namespace {
		return nil
	}
	p.Soon()
	return reconcile.Stall(ReasonNotAllowed,
		"spec.tokenSecret.namespace: %q must exist and have the annotation %s=%s, unless the operator has --platform-namespace=%[3]s",
		namespace, v1alpha1.AnnotationAcceptsTeamsFrom, p.Namespace)
}

// claimSecret returns the Secret of the spec, which may be a new one, and gives up the one before.
func (p *pass) claimSecret(ctx context.Context) (*corev1.Secret, error) {
	at := p.spec.TokenSecret.SecretLocation
	if err := p.mayWrite(ctx, at.Namespace); err != nil {
		return nil, err
	}
	secret, err := p.In(at.Namespace).Secret(ctx, string(at.Name))
	switch {
	case err != nil:
		return nil, err
	case secret == nil:
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: at.Namespace, Name: string(at.Name), Annotations: map[string]string{annotationProject: p.status.ProjectID},
		}}
	case secret.Annotations[annotationProject] != p.status.ProjectID:
		return nil, reconcile.Stall(reconcile.ReasonNotOwned,
			"spec.tokenSecret: Secret %s/%s exists and is not this Team's. Name another, or to have its token replaced, annotate it with %s=%s",
			at.Namespace, at.Name, annotationProject, p.status.ProjectID)
	}
	if before := p.status.TokenSecret; before != nil && *before != at {
		if err := p.deleteSecret(ctx); err != nil {
			return nil, err
		}
	}
	p.status.TokenSecret = &at
	return secret, p.Save(ctx)
}

// deleteSecret removes the Secret of the status, if that is still the Team's.
func (p *pass) deleteSecret(ctx context.Context) error {
	at := p.status.TokenSecret
	if at == nil {
		return nil
	}
	secret, err := p.In(at.Namespace).Secret(ctx, string(at.Name))
	if secret != nil && secret.Annotations[annotationProject] == p.status.ProjectID {
		err = client.IgnoreNotFound(p.Kube.Delete(ctx, secret, client.Preconditions{UID: &secret.UID}))
	}
	if err != nil {
		return fmt.Errorf("deleting Secret %s/%s: %w", at.Namespace, at.Name, err)
	}
	p.status.TokenSecret, p.status.NextRotation = nil, nil
	return nil
}
