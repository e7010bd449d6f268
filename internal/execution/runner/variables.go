package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// variablesFile sorts last among the files that the engine loads by itself, so its values win. Unlike
// -var-file, it is accepted with a saved plan by every engine version, and supplies ephemeral variables there.
const variablesFile = "zzzz_loam.auto.tfvars.json"

// Variable is an input variable or an environment variable.
type Variable struct {
	Key   string
	Value string
	// HCL makes an input variable's Value a constant expression rather than a string.
	HCL bool
	// ByType reads an input variable's Value as the engine reads TF_VAR_NAME: as its declared type says.
	ByType bool
	// Sensitive values are made so for the engine, and masked in what else it prints.
	Sensitive bool
}

func (v Variable) value() (cty.Value, error) {
	if !v.HCL {
		return cty.StringVal(v.Value), nil
	}
	value, err := hclvalue.ParseConstant(v.Value)
	if problem, is := errors.AsType[*hclvalue.NotConstant](err); is {
		reason := fmt.Sprintf("line %d, column %d: %s", problem.At.Line, problem.At.Column, problem.Summary)
		if !v.Sensitive {
			reason += ": " + problem.Detail
		}
		return cty.NilVal, fmt.Errorf("variable %q is marked as HCL, but is not a constant expression: %s", v.Key, reason)
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("variable %q: %w", v.Key, err)
	}
	return value, nil
}

// giveVariables writes the file from which the engine takes the input variables.
func (r *Run) giveVariables(variables []Variable) error {
	if !slices.ContainsFunc(variables, func(v Variable) bool { return v.ByType }) {
		return writeVariables(r.moduleDir(), variables)
	}
	declarations, err := r.declared("variable")
	if err != nil {
		return fmt.Errorf("reading the types of the variables: %w", err)
	}
	var given []Variable
	for _, v := range variables {
		declaration, isDeclared := declarations[v.Key]
		if v.ByType {
			v.HCL = declaration.takesExpression
		}
		if isDeclared || !v.ByType {
			given = append(given, v)
		}
	}
	return writeVariables(r.moduleDir(), given)
}

func writeVariables(moduleDir string, variables []Variable) error {
	values := map[string]json.RawMessage{}
	var problems []error
	for _, v := range variables {
		value, err := v.value()
		switch {
		case err != nil:
		case v.HCL:
			if values[v.Key], err = (ctyjson.SimpleJSONValue{Value: value}).MarshalJSON(); err != nil {
				err = fmt.Errorf("variable %q: %w", v.Key, err)
			}
		default:
			values[v.Key], err = json.Marshal(v.Value)
		}
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	// With a line each, a diagnostic that quotes one variable does not quote the others.
	text, err := json.MarshalIndent(values, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(moduleDir, variablesFile), text, 0o600)
}

// secretsOf returns the sensitive values, and each string and number within those that are expressions.
func secretsOf(variables []Variable) []string {
	var secrets []string
	for _, v := range variables {
		if !v.Sensitive {
			continue
		}
		secrets = append(secrets, v.Value)
		value, err := v.value()
		if err != nil {
			continue
		}
		for _, part := range cty.DeepValues(value) {
			switch {
			case part.IsNull():
			case part.Type() == cty.String:
				secrets = append(secrets, part.AsString())
			case part.Type() == cty.Number:
				secrets = append(secrets, part.AsBigFloat().Text('f', -1))
			}
		}
	}
	return secrets
}

// secretInputs names the input variables that get a sensitive value, also by way of the environment.
func secretInputs(inputs, env []Variable) (names []string) {
	for _, v := range inputs {
		if v.Sensitive {
			names = append(names, v.Key)
		}
	}
	for _, v := range env {
		if name, isInput := strings.CutPrefix(v.Key, "TF_VAR_"); isInput && v.Sensitive {
			names = append(names, name)
		}
	}
	return names
}
