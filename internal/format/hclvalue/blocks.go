package hclvalue

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Blocks returns the schema of these types of block, as they are written at the top of a module's file.
func Blocks(types ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, blockType := range types {
		header := hcl.BlockHeaderSchema{Type: blockType}
		switch blockType {
		case "resource", "data":
			header.LabelNames = []string{"type", "name"}
		case "module", "provider", "variable", "output":
			header.LabelNames = []string{"name"}
		}
		schema.Blocks = append(schema.Blocks, header)
	}
	return schema
}

// CallModule adds a module block, and returns its body. The version may be empty.
func CallModule(root *hclwrite.Body, name, source, version string) *hclwrite.Body {
	call := root.AppendNewBlock("module", []string{name}).Body()
	call.SetAttributeValue("source", cty.StringVal(source))
	if version != "" {
		call.SetAttributeValue("version", cty.StringVal(version))
	}
	return call
}

// Reference writes names with dots between them.
func Reference(root string, names ...string) hclwrite.Tokens {
	traversal := hcl.Traversal{hcl.TraverseRoot{Name: root}}
	for _, name := range names {
		traversal = append(traversal, hcl.TraverseAttr{Name: name})
	}
	return hclwrite.TokensForTraversal(traversal)
}

// AsText keeps the engine from reading the strings in a JSON configuration as templates.
var AsText = strings.NewReplacer("${", "$${", "%{", "%%{")

// HasInfinity reports whether a constant holds a number that cannot be written.
func HasInfinity(value cty.Value) bool {
	for _, part := range cty.DeepValues(value) {
		if part.Type() == cty.Number && !part.IsNull() && part.AsBigFloat().IsInf() {
			return true
		}
	}
	return false
}
