package migrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/outputs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// checkVariables keeps the remote variables that the spec lacks, and says which values loam's operator will change.
func (m *Migration) checkVariables(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	all, err := a.WorkspaceVariables(remote.ID).List(ctx)
	if err != nil {
		return err
	}
	spec := &o.result.Workspace.Spec
	for _, have := range all {
		list := &spec.TerraformVariables
		if have.Category == tfe.CategoryEnv {
			list = &spec.EnvironmentVariables
		}
		i := slices.IndexFunc(*list, func(v v1alpha2.Variable) bool { return v.Name == have.Key })
		switch {
		case i >= 0:
			(*list)[i].Description = have.Description
			// Otherwise the operator would make it anew, for all to read.
			(*list)[i].Sensitive = (*list)[i].Sensitive || have.Sensitive
			if err := m.checkValue(ctx, o, (*list)[i], have); err != nil {
				return err
			}
		case have.Sensitive || have.Value == "":
			o.problem("loam's operator would delete the variable %s, which is sensitive or empty: add it to the v1 object, "+
				"or delete it on the server", have.Key)
		default:
			*list = append(*list, v1alpha2.Variable{Name: have.Key, Description: have.Description, HCL: have.HCL, Value: have.Value})
			o.result.Note("the variable %s was only on the server, and is added to the spec", have.Key)
		}
	}
	return nil
}

func (m *Migration) checkValue(ctx context.Context, o *Object, v v1alpha2.Variable, have *tfeclient.Variable) error {
	value, from := v.Value, ptr.Deref(v.ValueFrom, v1alpha2.ValueFrom{})
	switch {
	case from.SecretKeyRef != nil:
		ref := from.SecretKeyRef
		secret, err := m.secret(ctx, o.Namespace, ref.Name)
		if err != nil {
			return err
		}
		stored, found := secret.Data[ref.Key]
		if planned := m.plannedValue(o.Namespace, ref.Name, ref.Key); planned != nil {
			stored, found = planned.value, true
		}
		// v1 used a file as it was, and any other value without its last line break.
		before, file := string(stored), slices.Contains(o.result.Files, v.Name)
		if !file {
			before = strings.TrimSuffix(before, "\n")
		}
		if value = strings.TrimSpace(before); value != before {
			o.result.Note("the variable %s has white space around its value, which loam's operator drops: its first plan may not be empty",
				v.Name)
		}
		if !found && !file {
			o.problem("the variable %s needs key %s of Secret %s, which is missing", v.Name, ref.Key, ref.Name)
		}
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		var configMap corev1.ConfigMap
		if err := m.kube.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: ref.Name}, &configMap); client.IgnoreNotFound(err) != nil {
			return err
		}
		var found bool
		if value, found = configMap.Data[ref.Key]; !found {
			o.problem("the variable %s needs key %s of ConfigMap %s, which is missing", v.Name, ref.Key, ref.Name)
			return nil
		}
	}
	switch {
	case have.Sensitive || value == have.Value:
	case value == have.Value+"\n":
		o.result.Note("the variable %s ends in a line break, which v1 dropped and loam's operator keeps: its first plan may not be empty",
			v.Name)
	default:
		o.result.Note("the variable %s has another value on the server, which loam's operator replaces: its first plan may not be empty",
			v.Name)
	}
	return nil
}

// checkOutputs says where applications will read something other than they do now.
func (m *Migration) checkOutputs(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	name := o.result.Workspace.OutputsName()
	secret, configMap := &corev1.Secret{}, &corev1.ConfigMap{}
	for kind, obj := range map[string]client.Object{"Secret": secret, "ConfigMap": configMap} {
		if err := m.kube.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: name}, obj); client.IgnoreNotFound(err) != nil {
			return err
		} else if err == nil && !metav1.IsControlledBy(obj, o.stored) {
			o.problem("%s %s belongs to something else, so the outputs could not be written: delete it, or make the Workspace its controller",
				kind, name)
		}
	}
	if configMap.Name != "" && secret.Name == "" {
		o.result.Note("ConfigMap %s will have its strings without quotes; the Secret of that name gets them as they are now", name)
	}
	if remote.CurrentStateVersion == nil {
		return nil
	}
	values, err := a.Outputs(ctx, remote.CurrentStateVersion.ID)
	if err != nil {
		return err
	}
	data := outputs.V1Data(values)
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		if string(secret.Data[key]) != data[key] {
			o.result.Note("key %s of Secret %s will change, as the state has another value", key, name)
		}
	}
	return nil
}
