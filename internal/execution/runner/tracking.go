package runner

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// trackingFile amends the declarations of variables and outputs.
const trackingFile = "zzzz_loam_secrets_override.tf.json"

// tracking has the engine follow the secrets that the configuration does not declare sensitive, through every function
// and into the state. The engine then refuses some of what it took before, which the last two fields make up for.
type tracking struct {
	// Variables and Outputs are those of the root module that are declared sensitive on its behalf.
	Variables []string `json:"variables,omitempty"`
	Outputs   []string `json:"outputs,omitempty"`
	// Unmarked are the arguments that can take no sensitive value, and so are given theirs without the mark.
	Unmarked []place `json:"unmarked,omitempty"`
}

// write changes the configuration, until undo is called. Modules may serve a later run, whose secrets are others.
func (t tracking) write(dir layout, workingDirectory string) (undo func() error, err error) {
	config, err := os.OpenRoot(dir.config())
	if err != nil {
		return nil, err
	}
	override := path.Join(workingDirectory, trackingFile)
	originals := map[string][]byte{}
	undo = func() error {
		problems := []error{config.RemoveAll(override)}
		for name, text := range originals {
			problems = append(problems, config.WriteFile(name, text, 0o600))
		}
		return errors.Join(append(problems, config.Close())...)
	}
	err = t.writeOverride(config, override)
	for _, at := range t.Unmarked {
		if err == nil {
			err = unmark(config, path.Join(workingDirectory, at.File), at.Line, originals)
		}
	}
	if err != nil {
		return nil, errors.Join(err, undo())
	}
	return undo, nil
}

func (t tracking) writeOverride(config *os.Root, name string) error {
	type declaration struct {
		Sensitive bool `json:"sensitive"`
	}
	blocks := map[string]map[string]declaration{}
	for kind, names := range map[string][]string{"variable": t.Variables, "output": t.Outputs} {
		for _, name := range names {
			if blocks[kind] == nil {
				blocks[kind] = map[string]declaration{}
			}
			blocks[kind][name] = declaration{Sensitive: true}
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	text, err := json.Marshal(blocks)
	if err != nil {
		return err
	}
	return config.WriteFile(name, text, 0o600)
}

// declarations are the variables or the outputs of the root module, by name.
type declarations map[string]declared

type declared struct {
	at        place
	sensitive bool
	// takesExpression is whether a variable has a type other than string, number or bool.
	takesExpression bool
}

var declaredArguments = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "sensitive"}, {Name: "type"}}}

// declared reads the root module's blocks of a type: "variable" or "output".
func (r *Run) declared(blockType string) (declarations, error) {
	root := r.manifest.WorkingDirectory
	config, err := subject.ReadConfig(r.dir.config(), root, nil, r.engine.Name == engine.Tofu, []string{path.Join(root, trackingFile)})
	if err != nil {
		return nil, err
	}
	found := declarations{}
	for _, overrides := range []bool{false, true} {
		for _, file := range config.Files {
			if file.IsOverride() == overrides {
				found.add(file, blockType)
			}
		}
	}
	return found, nil
}

func (found declarations) add(file *subject.File, blockType string) {
	for _, block := range file.Blocks.OfType(blockType) {
		d, known := found[block.Labels[0]]
		if !known {
			d.at = place{File: path.Base(file.Path), Line: block.DefRange.Start.Line}
		}
		content, _, _ := block.Body.PartialContent(declaredArguments)
		if argument := content.Attributes["sensitive"]; argument != nil {
			value, _ := hclvalue.Literal(argument.Expr)
			d.sensitive = value.RawEquals(cty.True)
		}
		if argument := content.Attributes["type"]; argument != nil {
			d.takesExpression = !slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(argument.Expr))
		}
		found[block.Labels[0]] = d
	}
}

// plain lists those that are not declared sensitive.
func (found declarations) plain() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(name string) bool { return found[name].sensitive })
}

// undeclaredSecrets lists the root module's variables that get a secret, and are not declared sensitive.
func (r *Run) undeclaredSecrets(inputs []Variable) ([]string, error) {
	secrets := secretInputs(inputs, r.spec.Env)
	if len(secrets) == 0 {
		return nil, nil
	}
	variables, err := r.declared("variable")
	return slices.DeleteFunc(variables.plain(), func(name string) bool { return !slices.Contains(secrets, name) }), err
}
