package diff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/format/manifest"
)

// key identifies an object.
type key struct {
	kind schema.GroupKind
	client.ObjectKey
}

func (k key) String() string {
	return k.kind.Kind + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")
}

func (m Manifest) groupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(m.APIVersion, m.Kind).GroupKind()
}

// keyOf returns false for a manifest that is neither of loam's kinds nor a ConfigMap.
func (c *cluster) keyOf(m Manifest, namespace string) (key, bool) {
	id := key{m.groupKind(), client.ObjectKey{Namespace: cmp.Or(m.Metadata.Namespace, namespace), Name: m.Metadata.Name}}
	k := c.kinds[id.kind]
	if k != nil && !k.namespaced {
		id.Namespace = ""
	}
	return id, k != nil || id.kind == configMapKind
}

// admit returns the objects of loam's kinds as the API server would store them, and notes the ConfigMaps that differ.
func (c *cluster) admit(ctx context.Context, manifests []Manifest, namespace string) (map[key]*unstructured.Unstructured, error) {
	c.expectKinds(manifests)
	wanted, files := map[key]*unstructured.Unstructured{}, map[key]string{}
	for _, m := range manifests {
		id, matters := c.keyOf(m, namespace)
		var err error
		switch {
		case !matters:
			err = c.checkOther(m)
		case m.Flaw != nil:
			err = m.Flaw
		case files[id] != "":
			err = fmt.Errorf("it is in %s too; if one is a patch, give the manifests as they are rendered", files[id])
		case id.kind == configMapKind:
			err = c.admitConfigMap(ctx, id, m)
		default:
			wanted[id], err = c.admitObject(ctx, id, m)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", m.File, id, err)
		}
		files[id] = m.File
	}
	return wanted, nil
}

// expectKinds adds the kinds of Offerings that are only among the manifests, so that their instances are not passed over.
func (c *cluster) expectKinds(manifests []Manifest) {
	for _, m := range manifests {
		var offering v1alpha1.Offering
		// One that cannot be read is refused in its turn.
		if m.groupKind() != offeringKind || json.Unmarshal(m.JSON, &offering) != nil {
			continue
		}
		if name := offering.Spec.API.GroupVersionKind().GroupKind(); c.kinds[name] == nil {
			c.kinds[name] = &kind{resource: offering.Spec.API.Resource(), namespaced: true}
		}
	}
}

// checkOther refuses a slip that would make an object of loam's pass for something else.
func (c *cluster) checkOther(m Manifest) error {
	for known, k := range c.kinds {
		if m.Kind == known.Kind && !strings.Contains(m.APIVersion, "/") && m.APIVersion != "v1" {
			return fmt.Errorf("apiVersion must be %s", k.resource.GroupVersion())
		}
		// Others may have kinds of the same name, or in the group of an Offering.
		if known.Kind != m.Kind && known.Group != m.groupKind().Group {
			continue
		}
		if _, err := c.kube.RESTMapper().RESTMapping(m.groupKind()); meta.IsNoMatchError(err) {
			return fmt.Errorf("in this cluster, %s has no such kind", m.APIVersion)
		}
	}
	return nil
}

func (c *cluster) admitConfigMap(ctx context.Context, id key, m Manifest) error {
	var wanted, live corev1.ConfigMap
	if err := json.Unmarshal(m.JSON, &wanted); err != nil {
		return manifest.Explain(err)
	}
	if id.Name == "" {
		return errors.New("metadata.name: it is required")
	}
	if err := c.kube.Get(ctx, id.ObjectKey, &live); client.IgnoreNotFound(err) != nil {
		return err
	}
	same := equality.Semantic.DeepEqual(wanted.Data, live.Data) && equality.Semantic.DeepEqual(wanted.BinaryData, live.BinaryData)
	if live.UID == "" || !same {
		c.configMaps[id.ObjectKey] = &wanted
	}
	return nil
}

func (c *cluster) admitObject(ctx context.Context, id key, m Manifest) (*unstructured.Unstructured, error) {
	k := c.kinds[id.kind]
	if version := k.resource.GroupVersion().String(); m.APIVersion != version {
		return nil, fmt.Errorf("apiVersion must be %s", version)
	}
	if faults := validation.IsDNS1123Subdomain(id.Name); len(faults) > 0 {
		return nil, fmt.Errorf("metadata.name: %s", faults[0])
	}
	var fields struct {
		APIVersion, Kind string
		Metadata, Status json.RawMessage
		Spec             v1alpha1.InstanceSpec `json:"spec"`
	}
	decoder := json.NewDecoder(bytes.NewReader(m.JSON))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		return nil, manifest.Explain(err)
	}
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(m.APIVersion)
	obj.SetKind(m.Kind)
	obj.SetNamespace(id.Namespace)
	obj.SetName(id.Name)
	if !k.served() {
		return obj, nil
	}
	checker, err := c.checker(ctx, k)
	if err != nil {
		return nil, err
	}
	obj.Object["spec"], err = checker.Complete(fields.Spec)
	return obj, err
}
