package devenv

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/examples"
)

const demoOutputs = "hello-module-outputs"

// runDemo applies the hello example and shows its outputs.
func (e *environment) runDemo(ctx context.Context) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha2.AddToScheme(scheme)); err != nil {
		return err
	}
	kube, err := client.New(e.cluster, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	kube = client.NewNamespacedClient(kube, metav1.NamespaceDefault)
	manifests, err := e.writeDemo()
	if err != nil {
		return err
	}
	e.say("Applying %s", e.path("demo", "manifests.yaml"))
	if err := apply(ctx, kube, manifests); err != nil {
		return err
	}
	if err := e.awaitDemo(ctx, kube); err != nil {
		return err
	}

	var plain corev1.ConfigMap
	var sensitive corev1.Secret
	key := client.ObjectKey{Name: demoOutputs}
	if err := errors.Join(kube.Get(ctx, key, &plain), kube.Get(ctx, key, &sensitive)); err != nil {
		return err
	}
	e.say("\nConfigMap %s:", demoOutputs)
	for _, name := range slices.Sorted(maps.Keys(plain.Data)) {
		e.say("  %s = %s", name, plain.Data[name])
	}
	e.say("Secret %s:", demoOutputs)
	for _, name := range slices.Sorted(maps.Keys(sensitive.Data)) {
		e.say("  %s = (%d bytes)", name, len(sensitive.Data[name]))
	}
	e.say("\nThe environment keeps running. Press Ctrl-C to stop it.")
	return nil
}

// writeDemo puts the example where the agents and the user can read it, and returns its manifests.
func (e *environment) writeDemo() (string, error) {
	module, err := fs.Sub(examples.Files, "hello/module")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(e.path("demo", "module"), module); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	template, err := examples.Files.ReadFile("hello/manifests.yaml")
	if err != nil {
		return "", err
	}
	// A JSON string is a YAML string.
	source, _ := json.Marshal(e.path("demo", "module"))
	file, _ := json.Marshal(e.path("demo", "hello.txt"))
	manifests := strings.NewReplacer(`"@SOURCE@"`, string(source), `"@FILE@"`, string(file)).Replace(string(template))
	return manifests, os.WriteFile(e.path("demo", "manifests.yaml"), []byte(manifests), 0o644)
}

// apply creates the objects that do not exist, and so keeps the user's edits over a restart.
func apply(ctx context.Context, kube client.Client, manifests string) error {
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object unstructured.Unstructured
		if err := documents.Decode(&object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := client.IgnoreAlreadyExists(kube.Create(ctx, &object)); err != nil {
			return err
		}
	}
}

func (e *environment) awaitDemo(ctx context.Context, kube client.Client) error {
	var shown string
	return wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var module v1alpha2.Module
		if err := kube.Get(ctx, client.ObjectKey{Name: "hello"}, &module); err != nil {
			return false, err
		}
		conditions := module.Status.Conditions
		ready := meta.FindStatusCondition(conditions, v1alpha2.ConditionReady)
		switch {
		case ready == nil:
		case meta.IsStatusConditionTrue(conditions, v1alpha2.ConditionStalled):
			return false, errors.New(ready.Message)
		case ready.Message != shown:
			shown = ready.Message
			e.say("  module/hello: %s", shown)
		}
		return meta.IsStatusConditionTrue(conditions, v1alpha2.ConditionReady), nil
	})
}
