package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Secrecy marks a value, and all that is computed from it.
type Secrecy string

// The marks of secret values. An ephemeral value is in no plan and no state.
const (
	Sensitive Secrecy = "sensitive"
	Ephemeral Secrecy = "ephemeral"
)

// origin marks a value with the component instance whose outputs it comes from. The order of
// instances follows from these marks, so an instance waits only for those that it really uses.
type origin string

// failure marks the unknown value that stands in for one that could not be had.
type failure struct{ diags hcl.Diagnostics }

func failed(diags hcl.Diagnostics) cty.Value { return cty.DynamicVal.Mark(&failure{diags}) }

func marksOf(values ...cty.Value) cty.ValueMarks {
	all := cty.ValueMarks{}
	for _, value := range values {
		_, marks := value.UnmarkDeep()
		maps.Copy(all, marks)
	}
	return all
}

// only keeps the marks of one type.
func only[T any](marks cty.ValueMarks) (kept []T) {
	for mark := range marks {
		if mark, is := mark.(T); is {
			kept = append(kept, mark)
		}
	}
	return kept
}

// lineage keeps the marks that say where a value comes from, and drops those of secrecy.
func lineage(values ...cty.Value) cty.ValueMarks {
	marks := marksOf(values...)
	delete(marks, Sensitive)
	delete(marks, Ephemeral)
	return marks
}

// Has tells whether any part of a value has a mark.
func Has(value cty.Value, mark Secrecy) bool { return marksOf(value).Has(mark) }

func isSecret(value cty.Value) bool { return len(only[Secrecy](marksOf(value))) > 0 }

// hasSecretKeys tells whether a map or an object in a value is secret as a whole, so that no message may name its keys.
func hasSecretKeys(value cty.Value) bool {
	bare, marked := value.UnmarkDeepWithPaths()
	return slices.ContainsFunc(marked, func(at cty.PathValueMarks) bool {
		part, err := at.Path.Apply(bare)
		return len(only[Secrecy](at.Marks)) > 0 && (err != nil || !part.Type().IsPrimitiveType())
	})
}

func failuresIn(marks cty.ValueMarks) (diags hcl.Diagnostics) {
	for _, f := range only[*failure](marks) {
		diags = append(diags, f.diags...)
	}
	return diags
}

func originsIn(marks cty.ValueMarks) (addresses []string) {
	for _, from := range only[origin](marks) {
		addresses = append(addresses, string(from))
	}
	slices.Sort(addresses)
	return addresses
}

// Known tells whether all of a value is known.
func Known(value cty.Value) bool {
	bare, _ := value.UnmarkDeep()
	return bare.IsWhollyKnown()
}
