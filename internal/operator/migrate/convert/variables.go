package convert

import (
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func (r *Result) variables(old Spec, secret string) {
	spec := &r.Workspace.Spec
	for i, v := range old.Variables {
		// v1 drops one line break from the end of a value.
		converted := v1alpha2.Variable{Name: v.Key, HCL: v.HCL, Sensitive: v.Sensitive, Value: strings.TrimSuffix(v.Value, "\n")}
		switch from := v.ValueFrom; {
		// In v1, valueFrom wins for a sensitive variable, and value for any other.
		case from != nil && (v.Sensitive || v.Value == ""):
			converted.Value, converted.ValueFrom = "", &v1alpha2.ValueFrom{SecretKeyRef: from.SecretKeyRef, ConfigMapKeyRef: from.ConfigMapKeyRef}
			if v.Value != "" {
				r.Note("spec.variables[%d].value is dropped: v1 ignores it beside valueFrom", i)
			}
		case from != nil:
			r.Note("spec.variables[%d].valueFrom is dropped: v1 ignores it beside value", i)
		case converted.Value == "" && v.Sensitive:
			converted.ValueFrom = &v1alpha2.ValueFrom{SecretKeyRef: new(secretKey(secret, v.Key))}
			r.Files = append(r.Files, v.Key)
		case converted.Value == "":
			r.refuse("spec.variables[%d] has no value and no valueFrom, which v1 refuses too", i)
		}
		if v.Environment {
			spec.EnvironmentVariables = append(spec.EnvironmentVariables, converted)
		} else {
			spec.TerraformVariables = append(spec.TerraformVariables, converted)
		}
	}
	if len(r.Files) > 0 {
		r.Note("spec.secretsMountPath has no equivalent; Secret %s in the object's namespace takes its place, with the keys: %s",
			secret, strings.Join(r.Files, ", "))
	} else if old.SecretsMountPath != "" {
		r.Note("spec.secretsMountPath has no equivalent, and no variable uses it")
	}
}
