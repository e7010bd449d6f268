package module

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// annotationManaged marks the Workspace object, since a backup may lack its owner reference.
const annotationManaged = "loam.dev/managed-by-module"

// workspacePolicy deletes the managed workspace only after the Module has emptied it.
func workspacePolicy(m *v1alpha2.Module) v1alpha2.DeletionPolicy {
	if m.Destroys() {
		return v1alpha2.DeletionSoft
	}
	return v1alpha2.DeletionRetain
}

// managedWorkspace returns the Workspace object that has the Module's name, or nil.
func (p *pass) managedWorkspace(ctx context.Context) (*v1alpha2.Workspace, error) {
	var w v1alpha2.Workspace
	if err := p.Live.Get(ctx, client.ObjectKeyFromObject(p.object), &w); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &w, nil
}

func (p *pass) syncManagedWorkspace(ctx context.Context) error {
	if p.Spec.ManagedWorkspace == nil {
		return p.releaseManagedWorkspace(ctx, v1alpha2.DeletionRetain)
	}
	spec := v1alpha2.WorkspaceSpec{
		Connection: p.Spec.Connection, WorkspaceSettings: *p.Spec.ManagedWorkspace, Name: p.Spec.Workspace.Name,
		DeletionPolicy: workspacePolicy(p.object),
	}
	for _, v := range p.declaredVariables() {
		if v.Value != "" || v.ValueFrom != nil {
			spec.TerraformVariables = append(spec.TerraformVariables, v)
		}
	}
	w, err := p.managedWorkspace(ctx)
	if err != nil {
		return err
	}
	if w == nil {
		w = &v1alpha2.Workspace{ObjectMeta: metav1.ObjectMeta{Namespace: p.object.Namespace, Name: p.object.Name}}
	} else if !p.manages(w) {
		return reconcile.Stall(reconcile.ReasonNotOwned, "spec.managedWorkspace: a Workspace object %q exists and belongs to something else",
			w.Name)
	}
	if !w.DeletionTimestamp.IsZero() {
		return p.replaceManagedWorkspace(ctx, w)
	}
	if w.Status.WorkspaceID != "" && p.Status.WorkspaceID != "" {
		return p.writeManagedWorkspace(ctx, w, spec)
	}
	ticket, err := p.checkManagedName(ctx)
	if reconcile.NameTaken(err) && w.Status.WorkspaceID == "" {
		// Left in place, the Workspace object would carry on for the owner's one day, whether or not this Module may.
		return cmp.Or(p.releaseManagedWorkspace(ctx, v1alpha2.DeletionRetain), err)
	}
	if err != nil {
		return err
	}
	if w.Status.WorkspaceID == "" {
		p.ticket = ticket
	}
	return p.writeManagedWorkspace(ctx, w, spec)
}

func (p *pass) manages(w *v1alpha2.Workspace) bool {
	return p.Controls(w, w.Annotations[annotationManaged] == "true")
}

func (p *pass) writeManagedWorkspace(ctx context.Context, w *v1alpha2.Workspace, spec v1alpha2.WorkspaceSpec) error {
	before := w.DeepCopy()
	w.Spec = *spec.DeepCopy()
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, annotationManaged, "true")
	if p.ticket != "" {
		metav1.SetMetaDataAnnotation(&w.ObjectMeta, v1alpha2.AnnotationTakeOver, p.ticket)
	}
	// The Workspace waits for the Module's destroy run, so it must not block the Module's deletion.
	err := controllerutil.SetControllerReference(p.object, w, p.Kube.Scheme(), controllerutil.WithBlockOwnerDeletion(false))
	switch {
	case err != nil:
	case w.ResourceVersion == "":
		err = p.Kube.Create(ctx, w)
	case !equality.Semantic.DeepEqual(before, w):
		err = p.Kube.Update(ctx, w)
	}
	p.managedID = w.Status.WorkspaceID
	if apierrors.IsInvalid(err) {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.managedWorkspace: %v", err)
	}
	return err
}

// replaceManagedWorkspace lets a Workspace object go that was deleted under its Module. The next one carries on for it.
func (p *pass) replaceManagedWorkspace(ctx context.Context, w *v1alpha2.Workspace) error {
	if err := p.releaseManagedWorkspace(ctx, v1alpha2.DeletionRetain); err != nil {
		return err
	}
	return reconcile.Wait(reconcile.ReasonDependency, "Waiting for Workspace %s/%s to be deleted, to make it again", w.Namespace, w.Name)
}

// releaseManagedWorkspace deletes the Module's Workspace object, if it has one, under a policy.
func (p *pass) releaseManagedWorkspace(ctx context.Context, policy v1alpha2.DeletionPolicy) error {
	w, err := p.managedWorkspace(ctx)
	if w == nil || !p.manages(w) {
		return err
	}
	if w.Spec.DeletionPolicy != policy {
		w.Spec.DeletionPolicy = policy
		if err := p.Kube.Update(ctx, w); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(p.Kube.Delete(ctx, w, client.Preconditions{UID: &w.UID}))
}
