package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/crds"
)

const (
	crdName = "workspaces.app.terraform.io"
	// annotationBridge is on the CRD while it serves both versions, and names the one that it is headed for.
	annotationBridge = "loam.dev/migrating-to"
	// probeField exists only in the bridge's schema.
	probeField = "migratingTo"
)

func (c *cluster) readCRD(ctx context.Context) error {
	c.crd = &apiextensionsv1.CustomResourceDefinition{}
	err := c.kube.Get(ctx, client.ObjectKey{Name: crdName}, c.crd)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the cluster at %s has no CRD %s, so there is nothing to migrate", c.config.Host, crdName)
	}
	if err != nil {
		return fmt.Errorf("reading CRD %s: %w", crdName, err)
	}
	return nil
}

// heading is empty unless the CRD is a bridge.
func (c *cluster) heading() string { return c.crd.Annotations[annotationBridge] }

func (c *cluster) serves(version string) bool { return apihelpers.HasServedCRDVersion(c.crd, version) }

func (c *cluster) editCRD(ctx context.Context, write func() error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.readCRD(ctx); err != nil {
			return err
		}
		return write()
	})
}

// openBridge makes the CRD serve both versions with a schema that keeps every field, so that nothing is
// pruned or refused whichever shape an object has. The shapes clash: status.runStatus is a string in one and an object in the other.
func (c *cluster) openBridge(ctx context.Context, to string) error {
	schema := &apiextensionsv1.JSONSchemaProps{
		Type: "object", XPreserveUnknownFields: new(true),
		Properties: map[string]apiextensionsv1.JSONSchemaProps{probeField: {Type: "string", Pattern: "^" + to + "$"}},
	}
	err := c.editCRD(ctx, func() error {
		metav1.SetMetaDataAnnotation(&c.crd.ObjectMeta, annotationBridge, to)
		c.crd.Spec.Versions, c.crd.Spec.Conversion, c.crd.Spec.PreserveUnknownFields = nil, nil, false
		for _, version := range []string{oldVersion, newVersion} {
			c.crd.Spec.Versions = append(c.crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
				Name: version, Served: true, Storage: version == to, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			})
		}
		return c.kube.Update(ctx, c.crd)
	})
	if err != nil {
		return err
	}
	return c.awaitBridge(ctx, to, true)
}

// closeBridge leaves the CRD with a final spec. Every object must have been stored in its version by now.
func (c *cluster) closeBridge(
	ctx context.Context, to string, final apiextensionsv1.CustomResourceDefinitionSpec, labels map[string]string,
) error {
	err := c.editCRD(ctx, func() error {
		c.crd.Status.StoredVersions = []string{to}
		return c.kube.Status().Update(ctx, c.crd)
	})
	if err != nil {
		return fmt.Errorf("clearing storedVersions: %w", err)
	}
	err = c.editCRD(ctx, func() error {
		delete(c.crd.Annotations, annotationBridge)
		c.crd.Labels, c.crd.Spec = labels, *final.DeepCopy()
		// No CRD can be given this again once it has lost it.
		c.crd.Spec.PreserveUnknownFields = false
		return c.kube.Update(ctx, c.crd)
	})
	if err != nil {
		return err
	}
	return c.awaitBridge(ctx, to, false)
}

// awaitBridge waits until the API server acts on the CRD, which it does a moment after it has stored it.
// A write before that would be pruned by the old schema.
func (c *cluster) awaitBridge(ctx context.Context, to string, open bool) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		all, err := c.workspaces(ctx, to)
		last = err
		if err != nil || len(all) == 0 {
			return err == nil, nil //nolint:nilerr // The poll goes on, and the last error is reported when it times out.
		}
		probe := &all[0]
		probe.Object[probeField] = to
		last = c.kube.Update(ctx, probe, client.DryRunAll, client.FieldValidation(metav1.FieldValidationIgnore))
		kept, _, _ := unstructured.NestedString(probe.Object, probeField)
		return last == nil && (kept == to) == open, nil
	})
	if err != nil && last != nil {
		return fmt.Errorf("the API server does not act on the new CRD: %w", last)
	}
	return err
}

// loamCRDs returns loam's CRD of Workspaces, and its others.
func loamCRDs() (*apiextensionsv1.CustomResourceDefinition, []*apiextensionsv1.CustomResourceDefinition, error) {
	all, err := crds.All()
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(all, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Name == crdName })
	workspaces := all[i]
	return workspaces, slices.Delete(all, i, i+1), nil
}
