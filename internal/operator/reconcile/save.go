package reconcile

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const saveTimeout = 15 * time.Second

// FieldOwner is the name under which the operator writes.
const FieldOwner = "loam"

// InstallCRDs is the command that installs or upgrades the CRDs.
const InstallCRDs = "loam crds | kubectl apply --server-side --force-conflicts -f -"

// Save writes the status now. A step calls it to record an intent before it creates something remote;
// the frame calls it at the end of every pass.
func (p *Pass) Save(ctx context.Context) error {
	if equality.Semantic.DeepEqual(p.stored, p.object) {
		return nil
	}
	version := p.version
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		before, after := p.stored.DeepCopyObject().(Object), p.object.DeepCopyObject().(Object)
		before.SetResourceVersion(version)
		err := p.home.GetClient().Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}),
			client.FieldValidation(metav1.FieldValidationStrict))
		if err == nil {
			p.version = after.GetResourceVersion()
		} else if apierrors.IsConflict(err) {
			// Nobody else writes the status, so the patch holds as long as this is the same object.
			latest, readErr := p.latest(ctx)
			if readErr != nil {
				return readErr
			}
			version = latest.GetResourceVersion()
		}
		return err
	})
	if apierrors.IsInvalid(err) && strings.Contains(err.Error(), "strict decoding error") {
		// The API server's own message quotes the whole object, with any secret that its spec holds.
		return &outcome{
			reason: ReasonOutdatedCRD, retry: true,
			message: fmt.Sprintf("The cluster's CRD lacks fields that the operator writes; run %q", InstallCRDs),
		}
	}
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	p.stored = p.object.DeepCopyObject().(Object)
	return nil
}

// claimStatus writes an object's first conditions before anything is done remotely. Under the CRDs of the
// HCP Terraform Operator that fails, as it must: they would drop the records that keep a run from repeating.
func (p *Pass) claimStatus(ctx context.Context) error {
	if len(p.object.ObjectStatus().Conditions) > 0 {
		return nil
	}
	p.SetCondition(v1alpha2.ConditionReady, false, ReasonStarting, "")
	p.SetCondition(v1alpha2.ConditionReconciling, true, ReasonStarting, "")
	return p.Save(ctx)
}

// EditMetadata changes the object's annotations or finalizers. It cannot touch the spec.
func (p *Pass) EditMetadata(ctx context.Context, edit func(obj client.Object)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		latest, err := p.latest(ctx)
		if err != nil {
			return err
		}
		before := latest.DeepCopy()
		edit(latest)
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		if err := p.home.GetClient().Patch(ctx, latest, patch); err != nil {
			return err
		}
		p.version = latest.GetResourceVersion()
		return nil
	})
}

// latest reads the object's metadata. Another object that has taken its name counts as not found.
func (p *Pass) latest(ctx context.Context) (*metav1.PartialObjectMetadata, error) {
	latest := &metav1.PartialObjectMetadata{}
	latest.SetGroupVersionKind(p.gvk)
	if err := p.home.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(p.object), latest); err != nil {
		return nil, err
	}
	if latest.UID != p.object.GetUID() {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: p.gvk.Group, Resource: p.gvk.Kind}, p.object.GetName())
	}
	return latest, nil
}
