package config

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

// Root is as much of an ordinary root module as is needed to run it from a copy.
type Root struct {
	// Directories are its own and those of the local modules that it calls.
	Directories []string
	Variables   map[string]RootVariable
	// Providers are its provider blocks, as NAME or NAME.ALIAS.
	Providers []string
	// Backend is the type of its backend block, or "cloud" for a cloud block.
	Backend string
}

// RootVariable is an input variable of a Root.
type RootVariable struct {
	Sensitive bool
	// Structured is whether a value that is typed for it is an expression, and not plain text.
	Structured bool
}

var (
	rootSchema      = hclvalue.Blocks("terraform", "variable", "module", "provider")
	backendSchema   = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}}}
	rootBlockSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "source"}, {Name: "alias"}, {Name: "type"}, {Name: "sensitive"}},
	}
)

// InspectRoot reads the root module in a directory. What is wrong with it beyond its syntax is the engine's to say.
func InspectRoot(files fs.FS, top string) (*Root, error) {
	s := stackAt(files, top)
	root := &Root{Directories: []string{top}, Variables: map[string]RootVariable{}}
	var diags hcl.Diagnostics
	for i := 0; i < len(root.Directories); i++ {
		dir := root.Directories[i]
		names, _ := moduleFiles(files, dir)
		for _, name := range names {
			name = path.Join(dir, name)
			file, more := s.parseFile(name)
			diags = append(diags, more...)
			if more.HasErrors() {
				continue
			}
			content, _, _ := file.Body.PartialContent(rootSchema)
			for _, block := range content.Blocks {
				if i == 0 || block.Type == "module" {
					root.note(block, dir)
				}
			}
		}
	}
	return root, s.errorOf(diags)
}

func (r *Root) note(block *hcl.Block, dir string) {
	content, _, _ := block.Body.PartialContent(rootBlockSchema)
	text := func(name string) string {
		if value, err := convert.Convert(constantIn(content, name), cty.String); err == nil && value.IsKnown() && !value.IsNull() {
			return value.AsString()
		}
		return ""
	}
	switch block.Type {
	case "terraform":
		settings, _, _ := block.Body.PartialContent(backendSchema)
		for _, backend := range settings.Blocks {
			r.Backend = append(backend.Labels, backend.Type)[0]
		}
	case "module":
		if called := path.Join(dir, text("source")); isLocalPath(text("source")) && fs.ValidPath(called) &&
			!slices.Contains(r.Directories, called) {
			r.Directories = append(r.Directories, called)
		}
	case "provider":
		r.Providers = append(r.Providers, strings.TrimSuffix(block.Labels[0]+"."+text("alias"), "."))
	case "variable":
		v := r.Variables[block.Labels[0]]
		if kind := content.Attributes["type"]; kind != nil {
			v.Structured = !slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(kind.Expr))
		}
		v.Sensitive = v.Sensitive || text("sensitive") == "true"
		r.Variables[block.Labels[0]] = v
	}
}

// ParseValues reads a file of assignments, in HCL or JSON, for any variables.
func ParseValues(files fs.FS, name string) (map[string]cty.Value, error) {
	return parseValues(files, name, func(string) error { return nil })
}
