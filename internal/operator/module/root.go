package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

// metaArguments mean something else in a module block, so no input can have their names.
var metaArguments = []string{"source", "version", "providers", "count", "for_each", "depends_on", "lifecycle", "locals"}

// generate returns the files of the root module, by name.
func generate(spec *v1alpha2.ModuleSpec, values []variables.Value) (map[string][]byte, error) {
	providers, err := generateProviders(spec)
	if err != nil {
		return nil, err
	}
	root, err := generateRoot(spec, values)
	files := map[string][]byte{"main.tf": root}
	if providers != nil {
		files["providers.tf.json"] = providers
	}
	return files, err
}

// generateRoot returns the root module that calls a Module's module. Existing states depend on its addresses.
//
// A managed workspace holds the values as its variables. In another's workspace the variables are not the
// Module's to write, so the values go into the call.
func generateRoot(spec *v1alpha2.ModuleSpec, values []variables.Value) ([]byte, error) {
	if !hclsyntax.ValidIdentifier(spec.Name) {
		return nil, invalid("spec.name", "%q is not a valid name for a module block", spec.Name)
	}
	file := hclwrite.NewEmptyFile()
	root := file.Body()
	call := hclvalue.CallModule(root, spec.Name, spec.Module.Source, spec.Module.Version)
	passProviders(call, spec)

	for i, v := range spec.Variables {
		field := fmt.Sprintf("spec.variables[%d] (%s)", i, v.Name)
		if !hclsyntax.ValidIdentifier(v.Name) || slices.Contains(metaArguments, v.Name) {
			return nil, invalid(field, "no input variable can have this name")
		}
		given := slices.IndexFunc(values, func(value variables.Value) bool { return value.Name == v.Name })
		switch {
		case given < 0 && v.ValueFrom != nil:
			// Its source is optional and missing, so the module's default applies.
		case given >= 0 && spec.ManagedWorkspace == nil && !values[given].Stored:
			value, err := literal(values[given])
			if err != nil {
				return nil, invalid(field, "%v", err)
			}
			call.SetAttributeRaw(v.Name, hclvalue.Expression(value))
		default:
			declaration := root.AppendNewBlock("variable", []string{v.Name}).Body()
			if given >= 0 && values[given].Sensitive {
				declaration.SetAttributeValue("sensitive", cty.True)
			}
			call.SetAttributeRaw(v.Name, hclvalue.Reference("var", v.Name))
		}
	}

	for i, o := range spec.Outputs {
		if !hclsyntax.ValidIdentifier(o.Name) || root.FirstMatchingBlock("output", []string{o.Name}) != nil {
			return nil, invalid(fmt.Sprintf("spec.outputs[%d] (%s)", i, o.Name), "the name is not valid for an output, or is listed twice")
		}
		from := cmp.Or(o.From, o.Name)
		if !hclsyntax.ValidIdentifier(from) {
			return nil, invalid(fmt.Sprintf("spec.outputs[%d].from", i), "%q is not a valid name for an output", from)
		}
		output := root.AppendNewBlock("output", []string{o.Name}).Body()
		output.SetAttributeRaw("value", hclvalue.Reference("module", spec.Name, from))
		output.SetAttributeValue("sensitive", cty.BoolVal(o.Sensitive))
	}
	if err := appendImports(root, spec); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

func appendImports(root *hclwrite.Body, spec *v1alpha2.ModuleSpec) error {
	seen := map[string]bool{}
	for i, imported := range spec.Imports {
		field := fmt.Sprintf("spec.imports[%d] (%s)", i, imported.To)
		to, diagnostics := hclsyntax.ParseTraversalAbs([]byte("module."+spec.Name+"."+strings.TrimSpace(imported.To)), "", hcl.InitialPos)
		const shortest = 4 // module.NAME.TYPE.NAME
		if diagnostics.HasErrors() || len(to) < shortest {
			return invalid(field,
				`it is not the address of a resource within the module, such as aws_instance.web or module.db.aws_db_instance.main["a"]`)
		}
		address := hclwrite.TokensForTraversal(to)
		if seen[string(address.Bytes())] {
			return invalid(field, "the address is listed twice")
		}
		seen[string(address.Bytes())] = true
		block := root.AppendNewBlock("import", nil).Body()
		block.SetAttributeRaw("to", address)
		block.SetAttributeValue("id", cty.StringVal(imported.ID))
	}
	return nil
}

// literal's errors never quote the value, which may come from a Secret.
func literal(v variables.Value) (cty.Value, error) {
	if v.Sensitive {
		return cty.NilVal, errors.New(
			"a sensitive value needs spec.managedWorkspace; otherwise set it in the Workspace, and give only its name here")
	}
	if !v.HCL {
		return cty.StringVal(v.Value), nil
	}
	// One tenant's value must not cost the operator, which all of them share, its stack or its memory.
	value, err := hclvalue.ParseConstant(v.Value)
	if err == nil && hclvalue.HasInfinity(value) {
		return cty.NilVal, errors.New("the value holds an infinite number")
	}
	return value, err
}

func invalid(field, format string, args ...any) error {
	return reconcile.Stall(reconcile.ReasonInvalidSpec, "%s: %s", field, fmt.Sprintf(format, args...))
}
