package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/format/tffile"
)

// module is what the files of a module's own directory declare.
type module struct {
	variables map[string]*variable
	outputs   map[string]*declaration
	locals    map[string]hcl.Expression
	providers map[string]*provider
	// callsModules and requiresProviders tell whether providers has all that the module can use.
	callsModules, requiresProviders bool
}

// declaration is a variable or an output, with what override files have changed.
type declaration struct {
	at         hcl.Range
	attributes hcl.Attributes
	blocks     hcl.Blocks
}

var (
	fileSchema = &hcl.BodySchema{Blocks: append(
		hclvalue.Blocks("variable", "output", "locals", "terraform", "provider", "module", "resource", "data", "import").Blocks,
		hcl.BlockHeaderSchema{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	)}
	declarationSchema = bodySchema(
		[]string{"type", "default", "description", "sensitive", "nullable", "ephemeral", "deprecated", "value"}, "validation")
)

func bodySchema(attributes []string, blocks ...string) *hcl.BodySchema {
	schema := hclvalue.Blocks(blocks...)
	for _, name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	return schema
}

// reader gathers a module's blocks. What is wrong with the blocks that it does not need is the engine's to say.
type reader struct {
	*module
	files    map[string][]byte
	declared map[string]*declaration
}

func readModule(files map[string][]byte, tofu bool) (*module, error) {
	r := reader{files: files, declared: map[string]*declaration{}, module: &module{
		variables: map[string]*variable{}, outputs: map[string]*declaration{},
		locals: map[string]hcl.Expression{}, providers: map[string]*provider{},
	}}
	names := loadOrder(files, tofu)
	if len(names) == 0 {
		return nil, errors.New("the module has no files that the engine would load")
	}
	for _, name := range names {
		if err := r.readFile(name); err != nil {
			return nil, err
		}
	}
	locals := map[string]hclsyntax.Expression{}
	for name, local := range r.locals {
		if native, err := asNative(local); err == nil {
			locals[name] = native
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.declared)) {
		v, err := r.readVariable(name)
		if err != nil {
			return nil, err
		}
		v.Locals, r.variables[name] = locals, v
	}
	return r.module, nil
}

// loadOrder lists the files that an engine loads, with the override files last.
func loadOrder(files map[string][]byte, tofu bool) []string {
	var primary, overrides []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		twin := tffile.ConfigSuffix.ReplaceAllString(name, ".tofu$2")
		_, hasTwin := files[twin]
		switch {
		case !tffile.IsConfiguration(name), name == twin && !tofu, name != twin && hasTwin && tofu:
		case tffile.IsOverride(name):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return append(primary, overrides...)
}

func (r reader) readFile(name string) error {
	text := r.files[name]
	diags := hclvalue.CheckFile(text, name)
	if diags.HasErrors() {
		return errors.New(diags[0].Detail)
	}
	var file *hcl.File
	if strings.HasSuffix(name, ".json") {
		file, diags = hcljson.Parse(text, name)
	} else {
		file, diags = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	if diags.HasErrors() {
		return diags
	}
	content, _, diags := file.Body.PartialContent(fileSchema)
	if diags.HasErrors() {
		return diags
	}
	for _, block := range content.Blocks {
		if err := r.readBlock(block); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) readBlock(block *hcl.Block) error {
	switch block.Type {
	case "variable":
		return declare(r.declared, block)
	case "output":
		return declare(r.outputs, block)
	case "locals":
		attributes, diags := block.Body.JustAttributes()
		if diags.HasErrors() {
			return diags
		}
		for name, attribute := range attributes {
			r.locals[name] = attribute.Expr
		}
	case "terraform":
		return r.readSettings(block)
	case "import":
		return faultAt(block.DefRange, "only a root module can have an import block, and an instance calls this one as a child; remove it")
	case "module":
		r.callsModules = true
	case "provider":
		r.readProvider(block)
	default:
		r.readResource(block)
	}
	return nil
}

func declare(all map[string]*declaration, block *hcl.Block) error {
	content, _, diags := block.Body.PartialContent(declarationSchema)
	if diags.HasErrors() {
		return diags
	}
	name := block.Labels[0]
	earlier, overrides := all[name], tffile.IsOverride(block.DefRange.Filename)
	switch {
	case !hclsyntax.ValidIdentifier(name):
		return faultAt(block.DefRange, "%q is not a valid name", name)
	case earlier == nil && overrides:
		return faultAt(block.DefRange, "there is no %s %q to override", block.Type, name)
	case earlier == nil:
		all[name] = &declaration{at: block.DefRange, attributes: content.Attributes, blocks: content.Blocks}
	case !overrides:
		return faultAt(block.DefRange, "the %s %q is also declared at %s", block.Type, name, placeOf(earlier.at))
	case len(content.Blocks) > 0:
		return faultAt(content.Blocks[0].DefRange, "an override file cannot have a validation")
	default:
		maps.Copy(earlier.attributes, content.Attributes)
	}
	return nil
}

func placeOf(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }

func faultAt(at hcl.Range, format string, args ...any) error {
	return fmt.Errorf("%s: %s", placeOf(at), fmt.Sprintf(format, args...))
}
