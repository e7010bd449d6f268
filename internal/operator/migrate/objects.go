package migrate

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// The two versions of the Workspace kind.
const (
	oldVersion = "v1alpha1"
	newVersion = "v1alpha2"
)

func workspaceKind(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: v1alpha2.GroupVersion.Group, Version: version, Kind: "Workspace"}
}

// fixedMapper stands in for discovery, which lags behind the changes of the CRD.
func fixedMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	for _, kind := range []schema.GroupVersionKind{
		workspaceKind(oldVersion), workspaceKind(newVersion), v1alpha2.GroupVersion.WithKind("Module"),
		corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		corev1.SchemeGroupVersion.WithKind("Pod"),
		appsv1.SchemeGroupVersion.WithKind("Deployment"), coordinationv1.SchemeGroupVersion.WithKind("Lease"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return mapper
}

// workspaces lists them without a type, since they may be in either version's shape.
func (c *cluster) workspaces(ctx context.Context, version string) ([]unstructured.Unstructured, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(workspaceKind(version))
	if err := c.kube.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the Workspaces: %w", err)
	}
	return list.Items, nil
}

// unconverted reports whether an object has v1's spec, through whichever version it was read.
func unconverted(w *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(w.Object, "spec", "token")
	return !found
}

func migrated(obj client.Object) bool { return obj.GetLabels()[LabelMigrated] != "" }

func markMigrated(obj client.Object) {
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{LabelMigrated: oldVersion}))
}

// editWorkspace hands the latest object to write, again after each conflict.
func (c *cluster) editWorkspace(
	ctx context.Context, version string, key client.ObjectKey, write func(*unstructured.Unstructured) error,
) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		w := &unstructured.Unstructured{}
		w.SetGroupVersionKind(workspaceKind(version))
		if err := c.kube.Get(ctx, key, w); err != nil {
			return err
		}
		return write(w)
	})
	if err != nil {
		return fmt.Errorf("writing Workspace %s: %w", key, err)
	}
	return nil
}

// store writes an object in the CRD's storage version. It drops the field managers, since server-side
// apply fails for good on an object whose managers name a version that is gone.
func (c *cluster) store(ctx context.Context, w *unstructured.Unstructured) error {
	w.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	return c.kube.Update(ctx, w)
}

// repointDependents makes a Workspace's Secret and ConfigMaps name it by a version. The garbage collector
// may take an owner of a version that is not served for one that is gone.
func (c *cluster) repointDependents(ctx context.Context, w client.Object, version string) error {
	for _, d := range []struct {
		obj  client.Object
		name string
	}{{&corev1.Secret{}, w.GetName() + "-outputs"}, {&corev1.ConfigMap{}, w.GetName() + "-outputs"}, {&corev1.ConfigMap{}, w.GetName()}} {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := c.kube.Get(ctx, client.ObjectKey{Namespace: w.GetNamespace(), Name: d.name}, d.obj); err != nil {
				return err
			}
			owners, want := d.obj.GetOwnerReferences(), workspaceKind(version).GroupVersion().String()
			for i, owner := range owners {
				if owner.UID == w.GetUID() && owner.APIVersion != want {
					owners[i].APIVersion = want
					return c.kube.Update(ctx, d.obj)
				}
			}
			return nil
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("updating the owner of %s/%s: %w", w.GetNamespace(), d.name, err)
		}
	}
	return nil
}
