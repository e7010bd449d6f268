package offered

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

const pageSize = 200

// Get returns an instance, or nil if there is none.
func Get(ctx context.Context, kube dynamic.Interface, offering *v1alpha1.Offering, key client.ObjectKey) (*Instance, error) {
	found, err := kube.Resource(offering.Spec.API.Resource()).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return decode(found, offering)
}

// Each visits an Offering's instances in a namespace or, if that is empty, in all. A kind that is not served has none.
func Each(ctx context.Context, kube dynamic.Interface, offering *v1alpha1.Offering, namespace string, visit func(*Instance)) error {
	resource := offering.Spec.API.Resource()
	for next := ""; ; {
		page, err := kube.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: pageSize, Continue: next})
		if err != nil {
			return client.IgnoreNotFound(fmt.Errorf("listing %s: %w", resource.GroupResource(), err))
		}
		for n := range page.Items {
			instance, err := decode(&page.Items[n], offering)
			if err != nil {
				return err
			}
			visit(instance)
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}

// InNamespace returns a namespace's instances of all Offerings, as far as the operator may know of them.
func InNamespace(ctx context.Context, live client.Reader, kube dynamic.Interface, namespace string) (all []*Instance, err error) {
	offerings, err := Serving(ctx, live)
	if apierrors.IsForbidden(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for n := range offerings {
		err := Each(ctx, kube, &offerings[n], namespace, func(instance *Instance) { all = append(all, instance) })
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return all, nil
}

// Serving returns the Offerings that have come to serve a kind.
func Serving(ctx context.Context, reader client.Reader) ([]v1alpha1.Offering, error) {
	var list v1alpha1.OfferingList
	err := reader.List(ctx, &list)
	return slices.DeleteFunc(list.Items, func(o v1alpha1.Offering) bool { return len(o.Status.Revisions) == 0 }), err
}

func decode(object *unstructured.Unstructured, offering *v1alpha1.Offering) (*Instance, error) {
	text, err := object.MarshalJSON()
	instance := &Instance{Offering: offering}
	if err == nil {
		err = json.Unmarshal(text, instance)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s %s/%s: %w", object.GetKind(), object.GetNamespace(), object.GetName(), err)
	}
	return instance, nil
}
