package offered

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
)

const pageSize = 200

// Get reads an instance through a client that need not know its kind. It returns nil if there is none.
func Get(ctx context.Context, live client.Reader, offering *v1alpha1.Offering, key client.ObjectKey) (*Instance, error) {
	var found unstructured.Unstructured
	found.SetGroupVersionKind(offering.Spec.API.GroupVersionKind())
	if err := live.Get(ctx, key, &found); err != nil {
		return nil, ignoreAbsent(err)
	}
	return decode(&found, offering)
}

// Each visits an Offering's instances in a namespace or, if that is empty, in all. A kind that is not served has none.
func Each(ctx context.Context, live client.Reader, offering *v1alpha1.Offering, namespace string, visit func(*Instance)) error {
	kind := offering.Spec.API.GroupVersionKind()
	for next := ""; ; {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := live.List(ctx, &page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return ignoreAbsent(fmt.Errorf("listing %s: %w", offering.Spec.API.Resource().GroupResource(), err))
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
func InNamespace(ctx context.Context, live client.Reader, namespace string) (all []*Instance, err error) {
	offerings, err := Serving(ctx, live)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	for n := range offerings {
		err := Each(ctx, live, &offerings[n], namespace, func(instance *Instance) { all = append(all, instance) })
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

// Spellings returns the ways in which an outputRef can name a kind, in lower case.
func Spellings(api v1alpha1.OfferingAPI) []string {
	kind := strings.ToLower(api.Kind)
	return []string{kind, kind + "." + api.Group}
}

func ignoreAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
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
