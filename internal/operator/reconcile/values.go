package reconcile

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	secrets    = "secrets"
	configMaps = "configmaps"
)

// Secret returns a copy of a Secret of the pass's namespace, or nil when there is none.
func (p *Pass) Secret(ctx context.Context, name string) (*corev1.Secret, error) {
	return read(ctx, p, secrets, name, &corev1.Secret{})
}

// ConfigMap returns a copy of a ConfigMap of the pass's namespace, or nil when there is none.
func (p *Pass) ConfigMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	return read(ctx, p, configMaps, name, &corev1.ConfigMap{})
}

func read[T client.Object](ctx context.Context, p *Pass, resource, name string, empty T) (T, error) {
	var none T
	if name == "" {
		return none, nil
	}
	key := client.ObjectKey{Namespace: p.Namespace, Name: name}
	if p.viewing {
		if err := p.Kube.Get(ctx, key, empty); err != nil {
			return none, client.IgnoreNotFound(err)
		}
		return empty, nil
	}
	p.Await(inputTopic(resource, key.Namespace, key.Name))
	found, err := p.env.inputs.get(ctx, resource, key, empty)
	if found == nil {
		return none, err
	}
	return found.DeepCopyObject().(T), nil
}

// Write creates a Secret or a ConfigMap or, if it came from Secret or ConfigMap, updates it.
func (p *Pass) Write(ctx context.Context, obj client.Object) error {
	resource := configMaps
	if _, ok := obj.(*corev1.Secret); ok {
		resource = secrets
	}
	// Whether or not the write succeeds, the next read must not get what was there before.
	defer p.env.inputs.drop(inputTopic(resource, obj.GetNamespace(), obj.GetName()), "")
	if obj.GetResourceVersion() == "" {
		return p.Kube.Create(ctx, obj)
	}
	return p.Kube.Update(ctx, obj)
}

// SecretValue returns a key's value without the white space around it, and the Secret's UID.
func (p *Pass) SecretValue(ctx context.Context, ref corev1.SecretKeySelector) (string, types.UID, error) {
	secret, err := p.Secret(ctx, ref.Name)
	if err != nil {
		return "", "", err
	}
	if secret == nil {
		return "", "", p.missingObject("Secret", ref.Name)
	}
	value, ok := secret.Data[ref.Key]
	if !ok {
		return "", "", missingKey("Secret", ref.Name, ref.Key, secret.Data)
	}
	return strings.TrimSpace(string(value)), secret.UID, nil
}

// ConfigMapValue returns a key's value as it is, and the ConfigMap's UID.
func (p *Pass) ConfigMapValue(ctx context.Context, ref corev1.ConfigMapKeySelector) (string, types.UID, error) {
	configMap, err := p.ConfigMap(ctx, ref.Name)
	if err != nil {
		return "", "", err
	}
	if configMap == nil {
		return "", "", p.missingObject("ConfigMap", ref.Name)
	}
	value, ok := configMap.Data[ref.Key]
	if !ok {
		return "", "", missingKey("ConfigMap", ref.Name, ref.Key, configMap.Data)
	}
	return value, configMap.UID, nil
}

// ConfigMapFiles returns all values of a ConfigMap, text and binary, which must have the required keys.
func (p *Pass) ConfigMapFiles(ctx context.Context, name string, required ...string) (map[string][]byte, error) {
	configMap, err := p.ConfigMap(ctx, name)
	if err != nil {
		return nil, err
	}
	if configMap == nil {
		return nil, p.missingObject("ConfigMap", name)
	}
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData)
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	for _, key := range required {
		if _, ok := files[key]; !ok {
			return nil, missingKey("ConfigMap", name, key, files)
		}
	}
	return files, nil
}

// Missing reports that err is about a Secret, a ConfigMap or a key that does not exist.
func Missing(err error) bool { return classify(err).reason == ReasonMissingInput }

func (p *Pass) missingObject(kind, name string) error {
	return Stall(ReasonMissingInput, "%s %q does not exist in namespace %q", kind, name, p.Namespace)
}

func missingKey[V any](kind, name, key string, data map[string]V) error {
	has := "it is empty"
	if len(data) > 0 {
		has = "it has: " + strings.Join(slices.Sorted(maps.Keys(data)), ", ")
	}
	return Stall(ReasonMissingInput, "%s %q has no key %q; %s", kind, name, key, has)
}
