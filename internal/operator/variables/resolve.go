// Package variables reads the variables of a spec, and keeps those of a workspace or a set in step with them.
package variables

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// Value is a variable with its value. It may hold a secret, and is never logged.
type Value struct {
	Name        string
	Category    tfe.CategoryType
	Description string
	Value       string
	HCL         bool
	Sensitive   bool
	// Stored is true of a module's input that is among the workspace's variables, although no managedWorkspace puts it there.
	Stored bool
	// Unread names the Secret and the key that hold the value, in a pass that only views. Such a pass reads no Secret.
	Unread string
	// source is the UID of the object that the value was read from.
	source types.UID
	// null is true for an output that has no value.
	null bool
}

// id identifies the value in a status. Whoever cannot read a Secret does not know its UID either, and so
// cannot test guesses; and unlike a key made from the token, it outlasts a rotation.
func (v Value) id() string {
	mac := hmac.New(sha256.New, []byte(v.source))
	fmt.Fprintf(mac, "%q %t %t %s", v.Name, v.HCL, v.Sensitive, v.Value)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// ResolveBoth reads a spec's terraformVariables and environmentVariables.
func ResolveBoth(ctx context.Context, p *reconcile.Pass, terraform, environment v1alpha2.Variables) ([]Value, error) {
	inputs, err := Resolve(ctx, p, "spec.terraformVariables", tfe.CategoryTerraform, terraform)
	if err != nil {
		return nil, err
	}
	env, err := Resolve(ctx, p, "spec.environmentVariables", tfe.CategoryEnv, environment)
	return append(inputs, env...), err
}

// Resolve reads the values of a list. It leaves out a variable that has no value and no source, one
// whose source is optional and missing, and an environment variable whose source is a null output.
func Resolve(ctx context.Context, p *reconcile.Pass, field string, category tfe.CategoryType, list v1alpha2.Variables) ([]Value, error) {
	var values []Value
	for i, variable := range list {
		value := Value{
			Name: variable.Name, Category: category, Description: variable.Description,
			Value: variable.Value, HCL: variable.HCL, Sensitive: variable.Sensitive,
		}
		var err error
		if slices.ContainsFunc(list[:i], func(other v1alpha2.Variable) bool { return other.Name == variable.Name }) {
			err = reconcile.Stall(reconcile.ReasonInvalidSpec, "the name is listed twice")
		} else if variable.ValueFrom != nil {
			err = value.Read(ctx, p, variable.ValueFrom)
		} else if variable.Value == "" && field == ModuleField {
			continue
		}
		if reconcile.Missing(err) && optional(variable.ValueFrom) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d] (%s): %w", field, i, variable.Name, err)
		}
		if value.null && category == tfe.CategoryEnv {
			continue
		}
		values = append(values, value)
	}
	return values, nil
}

// Secret reports whether the value must not be shown, even if the spec does not call it sensitive.
func (v Value) Secret() bool { return v.Sensitive || v.Unread != "" }

// ModuleField is the one list in which a variable may be a bare name.
const ModuleField = "spec.variables"

// Read takes the value from the namespace of the pass.
func (v *Value) Read(ctx context.Context, p *reconcile.Pass, from *v1alpha2.ValueFrom) error {
	var err error
	switch {
	case from.SecretKeyRef != nil && p.Viewing():
		v.Unread = path.Join(p.Namespace, from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	case from.SecretKeyRef != nil:
		v.Value, v.source, err = p.SecretValue(ctx, *from.SecretKeyRef)
	case from.ConfigMapKeyRef != nil:
		v.Value, v.source, err = p.ConfigMapValue(ctx, *from.ConfigMapKeyRef)
	case from.ModuleOutputRef != nil:
		err = v.readOutput(ctx, p, *from.ModuleOutputRef)
	default:
		err = reconcile.Stall(reconcile.ReasonInvalidSpec, "valueFrom names no source")
	}
	if err == nil && !utf8.ValidString(v.Value) {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "the value is not UTF-8 text; store it in base64 and decode it in the module")
	}
	return err
}

func optional(from *v1alpha2.ValueFrom) bool {
	return (from.SecretKeyRef != nil && ptr.Deref(from.SecretKeyRef.Optional, false)) ||
		(from.ConfigMapKeyRef != nil && ptr.Deref(from.ConfigMapKeyRef.Optional, false))
}

// Revision identifies a set of values, whatever their order and descriptions.
func Revision(values []Value) string {
	records := make([]v1alpha2.VariableStatus, len(values))
	for i, v := range values {
		records[i] = v1alpha2.VariableStatus{Category: string(v.Category), ValueID: v.id()}
	}
	return RecordedRevision(records)
}

// RecordedRevision is the Revision of the values that a status says were written.
func RecordedRevision(records []v1alpha2.VariableStatus) string {
	lines := make([]string, len(records))
	for i, record := range records {
		lines[i] = record.Category + " " + record.ValueID
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:8])
}

// Names returns the names in a spec's terraformVariables and environmentVariables.
func Names(terraform, environment v1alpha2.Variables) (names []string) {
	for _, v := range terraform {
		names = append(names, key(tfe.CategoryTerraform, v.Name))
	}
	for _, v := range environment {
		names = append(names, key(tfe.CategoryEnv, v.Name))
	}
	return names
}
