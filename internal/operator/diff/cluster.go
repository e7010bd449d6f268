package diff

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator"
	"github.com/loam-iac/loam/internal/operator/offered"
	specs "github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

var (
	moduleKind    = offered.ModuleKind
	stackKind     = v1alpha1.GroupVersion.WithKind("Stack").GroupKind()
	offeringKind  = v1alpha1.GroupVersion.WithKind("Offering").GroupKind()
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// cluster is what the manifests are compared with.
type cluster struct {
	kube    client.Client
	dynamic dynamic.Interface
	// kinds are loam's own, and those that Offerings serve.
	kinds map[schema.GroupKind]*kind
	// configMaps are those of the manifests that differ from the cluster's.
	configMaps map[client.ObjectKey]*corev1.ConfigMap
	// unlisted are the kinds in which the caller may not look for readers of those.
	unlisted []string
}

type kind struct {
	resource   schema.GroupVersionResource
	namespaced bool
	// offering is nil for loam's own kinds.
	offering *v1alpha1.Offering
	// definition is read, if it is an Offering's, and checker is made when a manifest needs them.
	definition *apiextensionsv1.CustomResourceDefinition
	checker    *specs.Checker
}

// served is false for the kind of an Offering that is only among the manifests.
func (k *kind) served() bool { return k.definition != nil || k.offering != nil }

func openCluster(ctx context.Context, config *rest.Config) (c *cluster, err error) {
	c = &cluster{kinds: map[schema.GroupKind]*kind{}, configMaps: map[client.ObjectKey]*corev1.ConfigMap{}}
	if c.kube, err = client.New(config, client.Options{Scheme: operator.Scheme()}); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	own, err := crds.All()
	if err != nil {
		return nil, err
	}
	for _, crd := range own {
		s := crd.Spec
		c.kinds[schema.GroupKind{Group: s.Group, Kind: s.Names.Kind}] = &kind{
			resource:   schema.GroupVersionResource{Group: s.Group, Version: s.Versions[0].Name, Resource: s.Names.Plural},
			namespaced: s.Scope == apiextensionsv1.NamespaceScoped, definition: crd,
		}
	}
	offerings, err := offered.Serving(ctx, c.kube)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing the cluster's Offerings: %w", err)
	}
	for _, o := range offerings {
		c.kinds[o.Spec.API.GroupVersionKind().GroupKind()] = &kind{resource: o.Spec.API.Resource(), namespaced: true, offering: &o}
	}
	return c, nil
}

func (c *cluster) checker(ctx context.Context, k *kind) (_ *specs.Checker, err error) {
	if k.definition == nil {
		definition := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.kube.Get(ctx, client.ObjectKey{Name: k.resource.GroupResource().String()}, definition); err != nil {
			return nil, fmt.Errorf("reading its CRD: %w", err)
		}
		k.definition = definition
	}
	if k.checker == nil {
		k.checker, err = specs.NewChecker(k.definition)
	}
	return k.checker, err
}

// get returns nil if there is no such object.
func (c *cluster) get(ctx context.Context, key key) (*unstructured.Unstructured, error) {
	k := c.kinds[key.kind]
	if !k.served() {
		return nil, nil
	}
	live, err := c.dynamic.Resource(k.resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	return live, nil
}

// before returns a pass that sees the cluster as it is.
func (c *cluster) before(obj reconcile.Object) *reconcile.Pass {
	return reconcile.View(c.kube, c.dynamic, obj)
}

// after returns a pass that sees the ConfigMaps of the manifests in place of the cluster's.
func (c *cluster) after(obj reconcile.Object) *reconcile.Pass {
	return reconcile.View(overlay{c.kube, c.configMaps}, c.dynamic, obj)
}

type overlay struct {
	client.Client
	configMaps map[client.ObjectKey]*corev1.ConfigMap
}

func (o overlay) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if configMap, is := into.(*corev1.ConfigMap); is && o.configMaps[key] != nil {
		o.configMaps[key].DeepCopyInto(configMap)
		return nil
	}
	return o.Client.Get(ctx, key, into, options...)
}
