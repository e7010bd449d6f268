package operatortest

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

const tick = 25 * time.Millisecond

// Handle is a test's hold on one object.
type Handle[T client.Object] struct {
	e    *Env
	Name string
}

// Object returns the handle of an object, which need not exist. T is a pointer, such as *corev1.Secret.
func Object[T client.Object](e *Env, name string) Handle[T] { return Handle[T]{e, name} }

// Create makes an object from its spec in YAML, to which it adds the organization and the token.
func Create[T reconcile.Object](e *Env, name, spec string, args ...any) Handle[T] {
	e.T.Helper()
	h := Object[T](e, name)
	require.NoError(e.T, e.Kube.Create(e.T.Context(), h.Manifest(spec, args...)))
	return h
}

// Manifest returns what Create would send.
func (h Handle[T]) Manifest(spec string, args ...any) *unstructured.Unstructured {
	fields := map[string]any{
		"organization": Org,
		"token":        map[string]any{"secretKeyRef": map[string]any{"name": TokenSecret, "key": "token"}},
	}
	require.NoError(h.e.T, yaml.Unmarshal(fmt.Appendf(nil, spec, args...), &fields))
	gvk, err := h.e.Kube.GroupVersionKindFor(h.empty())
	require.NoError(h.e.T, err)
	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	manifest.SetGroupVersionKind(gvk)
	manifest.SetName(h.Name)
	return manifest
}

func (h Handle[T]) empty() T {
	obj := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	obj.SetName(h.Name)
	return obj
}

func (h Handle[T]) read() (T, error) {
	obj := h.empty()
	return obj, h.e.Kube.Get(h.e.T.Context(), client.ObjectKey{Name: h.Name}, obj)
}

// Get returns the object as it is now.
func (h Handle[T]) Get() T {
	h.e.T.Helper()
	obj, err := h.read()
	require.NoError(h.e.T, err)
	return obj
}

// Exists reports whether there is such an object now.
func (h Handle[T]) Exists() bool {
	_, err := h.read()
	require.NoError(h.e.T, client.IgnoreNotFound(err))
	return err == nil
}

func (h Handle[T]) mergePatch(patch string, args ...any) client.Patch {
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, patch, args...))
	require.NoError(h.e.T, err)
	return client.RawPatch(types.MergePatchType, body)
}

// Patch applies a merge patch, written in YAML.
func (h Handle[T]) Patch(patch string, args ...any) {
	h.e.T.Helper()
	require.NoError(h.e.T, h.e.Kube.Patch(h.e.T.Context(), h.empty(), h.mergePatch(patch, args...)))
}

// PatchStatus is Patch on the status subresource.
func (h Handle[T]) PatchStatus(patch string, args ...any) {
	h.e.T.Helper()
	require.NoError(h.e.T, h.e.Kube.Status().Patch(h.e.T.Context(), h.empty(), h.mergePatch(patch, args...)))
}

// Annotate sets an annotation.
func (h Handle[T]) Annotate(key, value string) {
	h.e.T.Helper()
	h.Patch("metadata: {annotations: {%q: %q}}", key, value)
}

// Delete asks for the object's deletion, and does not wait.
func (h Handle[T]) Delete(options ...client.DeleteOption) {
	h.e.T.Helper()
	require.NoError(h.e.T, h.e.Kube.Delete(h.e.T.Context(), h.empty(), options...))
}

// Until returns the object once it exists and passes a check.
func (h Handle[T]) Until(check func(obj T) bool) T {
	h.e.T.Helper()
	changed, stop := h.watch()
	defer stop()
	for deadline := time.Now().Add(Patience); ; changed() {
		obj, err := h.read()
		if err == nil && check(obj) {
			return obj
		}
		if time.Now().After(deadline) {
			require.NoError(h.e.T, err)
			obj.SetManagedFields(nil)
			text, _ := yaml.Marshal(obj)
			require.FailNow(h.e.T, "the object never passed the check", "%s", text)
		}
	}
}

// watch returns a function that waits for the object's next change, which costs the API server far less than asking often.
// It gives up after a while, as a check may look at more than the object.
func (h Handle[T]) watch() (changed, stop func()) {
	watcher, err := client.NewWithWatch(h.e.Cluster.Config, client.Options{Scheme: h.e.Kube.Scheme(), Mapper: h.e.Kube.RESTMapper()})
	require.NoError(h.e.T, err)
	gvk, err := h.e.Kube.GroupVersionKindFor(h.empty())
	require.NoError(h.e.T, err)
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(gvk)
	fromCache := &client.ListOptions{Namespace: h.e.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	w, err := watcher.Watch(context.Background(), list, fromCache, client.MatchingFields{"metadata.name": h.Name})
	if err != nil {
		w = watch.NewFake() // A test may be replacing the CRD.
	}
	events := w.ResultChan()
	return func() {
		select {
		case _, open := <-events:
			if !open {
				events = nil
			}
		case <-time.After(10 * tick):
		}
	}, w.Stop
}

// Await returns the object once its Ready condition has a reason, for the present generation.
func (h Handle[T]) Await(reason string) T {
	h.e.T.Helper()
	return h.Until(func(obj T) bool { return ReadyCondition(obj).Reason == reason })
}

// Ready returns the object once it is Ready.
func (h Handle[T]) Ready() T {
	h.e.T.Helper()
	return h.Await(reconcile.ReasonSucceeded)
}

// Message returns the message of the Ready condition, once that has a reason.
func (h Handle[T]) Message(reason string) string {
	h.e.T.Helper()
	return ReadyCondition(h.Await(reason)).Message
}

// Says waits until the message of the Ready condition holds a text.
func (h Handle[T]) Says(text string) {
	h.e.T.Helper()
	h.Until(func(obj T) bool { return strings.Contains(ReadyCondition(obj).Message, text) })
}

// Gone waits until the object no longer exists.
func (h Handle[T]) Gone() {
	h.e.T.Helper()
	h.e.Eventually(func(c *assert.CollectT) {
		obj, err := h.read()
		assert.True(c, apierrors.IsNotFound(err), "%s is still there: %v", h.Name, ReadyCondition(obj))
	})
}

// Resync returns the object after one whole pass that began after the call, which it brings about by
// pausing the object and letting it go on.
func (h Handle[T]) Resync() T {
	h.e.T.Helper()
	h.Annotate(v1alpha2.AnnotationPaused, "true")
	h.Await(reconcile.ReasonPaused)
	h.Annotate(v1alpha2.AnnotationPaused, "false")
	return h.Until(func(obj T) bool { return ReadyCondition(obj).Reason != reconcile.ReasonPaused })
}

// ReadyCondition returns the Ready condition of an object's present generation, or an empty one.
func ReadyCondition(obj client.Object) metav1.Condition {
	if o, ok := obj.(reconcile.Object); ok {
		if c := meta.FindStatusCondition(o.ObjectStatus().Conditions, v1alpha2.ConditionReady); c != nil &&
			c.ObservedGeneration == o.GetGeneration() {
			return *c
		}
	}
	return metav1.Condition{}
}

// Eventually waits until a check makes no complaint.
func (e *Env) Eventually(check func(c *assert.CollectT)) {
	e.T.Helper()
	require.EventuallyWithT(e.T, check, Patience, tick)
}

// SetSecret sets one key of a Secret, which it creates if need be.
func (e *Env) SetSecret(name, key, value string) {
	e.T.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(e.T.Context(), e.Kube, secret, func() error {
		secret.StringData = map[string]string{key: value}
		return nil
	})
	require.NoError(e.T, err)
}
