// Package approval passes on the approvals that people give by annotation, and knows when their names can be trusted.
package approval

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

const (
	longestName = 512
	mostAuthors = 20
	// refusal is part of what the chart's policy answers to a forged name.
	refusal = v1alpha2.AnnotationApprovedBy + " must be your own name"
)

// Guarded tells whether the chart's admission policy is in force for the object, by offering it a forged approval in
// a dry run. Neither a flag nor the policy's mere existence would show that.
func Guarded(ctx context.Context, p *reconcile.Pass) (bool, error) {
	target := &metav1.PartialObjectMetadata{}
	target.SetGroupVersionKind(p.GroupVersionKind())
	target.Namespace, target.Name = p.Object().GetNamespace(), p.Object().GetName()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "none", %q: "nobody-%s"}}}`,
		v1alpha2.AnnotationApprove, v1alpha2.AnnotationApprovedBy, rand.Text())
	err := p.Kube.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch), client.DryRunAll)
	switch {
	case err == nil:
		return false, nil
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return strings.Contains(err.Error(), refusal), nil
	}
	return false, fmt.Errorf("finding out whether an admission policy guards approvals: %w", err)
}

// Give has send pass on the approval that the object's annotations hold, and returns the record of it. Guarded is as
// the plan began to wait: a name that was written before the policy came has not been checked.
func Give(ctx context.Context, p *reconcile.Pass, id string, guarded bool, send func(loamapi.Approval) error) (*v1alpha2.Approval, error) {
	obj := p.Object()
	name := obj.GetAnnotations()[v1alpha2.AnnotationApprovedBy]
	given := &v1alpha2.Approval{ID: id, By: plaintext.Shorten(plaintext.Line(name), longestName)}
	if guarded && name != "" {
		var err error
		if given.Verified, err = Guarded(ctx, p); err != nil {
			return nil, err
		}
	}

	where := fmt.Sprintf("%s %s/%s", p.Kind(), obj.GetNamespace(), obj.GetName())
	approval := loamapi.Approval{Comment: fmt.Sprintf("Approved with %s on %s%s", v1alpha2.AnnotationApprove, where, Attribution(given))}
	if given.Verified {
		approval.OnBehalfOf = fmt.Sprintf("Kubernetes user %s, who approved %s", given.By, where)
	}
	return given, send(approval)
}

// Attribution ends a sentence about an approval with who gave it, as far as that is known.
func Attribution(given *v1alpha2.Approval) string {
	switch {
	case given.Verified:
		return " by Kubernetes user " + given.By
	case given.By != "":
		return fmt.Sprintf(", in the unverified name %q", given.By)
	}
	return ""
}

// Hint tells a person how to approve a plan of an object that the policy guards, or does not.
func Hint(id string, guarded bool) string {
	hint := fmt.Sprintf("To apply it, set the annotation %s=%s", v1alpha2.AnnotationApprove, id)
	if guarded {
		hint += fmt.Sprintf(" and your name in %s, as kubectl loam approve does", v1alpha2.AnnotationApprovedBy)
	}
	return hint
}

// NoteAuthor remembers who has changed the spec, so that a later change by another does not free them to approve.
func NoteAuthor(obj client.Object, record *v1alpha2.ApprovalRecord) {
	author := obj.GetAnnotations()[v1alpha2.AnnotationAuthor]
	if author != "" && len(author) <= longestName && len(record.Authors) < mostAuthors && !slices.Contains(record.Authors, author) {
		record.Authors = append(record.Authors, author)
	}
}
