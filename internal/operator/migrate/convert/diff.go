package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// Finalizer is the one that replaces v1's.
const Finalizer = "workspace.app.terraform.io/finalizer"

// shown is as much of an object as a diff has.
type shown[S any] struct {
	APIVersion string   `json:"apiVersion"`
	Finalizers []string `json:"metadata.finalizers,omitempty"`
	Spec       S        `json:"spec"`
}

// Diff shows what becomes of an object, as a unified diff without secrets.
func (r *Result) Diff(w *V1) (string, error) {
	before := w.Spec
	before.Variables, before.Notifications = slices.Clone(before.Variables), slices.Clone(before.Notifications)
	for i, v := range before.Variables {
		hide(v.Sensitive, &before.Variables[i].Value)
	}
	for i := range before.Notifications {
		hide(true, &before.Notifications[i].Token, &before.Notifications[i].URL)
	}
	after := r.Workspace.Spec.DeepCopy()
	for _, list := range []v1alpha2.Variables{after.TerraformVariables, after.EnvironmentVariables} {
		for i, v := range list {
			hide(v.Sensitive, &list[i].Value)
		}
	}
	for i := range after.Notifications {
		hide(true, &after.Notifications[i].Token, &after.Notifications[i].URL)
	}

	text, err := diff(w.String(), shown[Spec]{APIVersion, w.Finalizers, before}, w.String(),
		shown[*v1alpha2.WorkspaceSpec]{r.Workspace.APIVersion, SwapFinalizer(w.Finalizers, v1alpha2.FinalizerV1, Finalizer), after})
	if err != nil || r.Module == nil {
		return text, err
	}
	module, err := diff("nothing", nil, fmt.Sprintf("Module %s/%s", w.Namespace, w.Name),
		shown[v1alpha2.ModuleSpec]{r.Module.APIVersion, nil, r.Module.Spec})
	return text + module, err
}

// SwapFinalizer returns a list that has one finalizer, and not another.
func SwapFinalizer(finalizers []string, remove, add string) []string {
	return append(slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return name == remove || name == add }), add)
}

func hide(secret bool, values ...*string) {
	for _, value := range values {
		if secret && *value != "" {
			*value = "(hidden)"
		}
	}
}

func diff(from string, before any, to string, after any) (string, error) {
	var lines [2][]string
	for i, obj := range []any{before, after} {
		if obj == nil {
			continue
		}
		text, err := yaml.Marshal(obj)
		if err != nil {
			return "", err
		}
		lines[i] = slices.Collect(strings.Lines(string(text)))
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{FromFile: from, A: lines[0], ToFile: to, B: lines[1], Context: len(lines[0])})
}
