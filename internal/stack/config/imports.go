package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Import is an import block of a component's module.
type Import struct {
	To hcl.Traversal
	ID string
	// File is among the files that the module was read from.
	File                string
	FirstLine, LastLine int
}

// noteImport reads a block that has to mean the same in the generated root, so it can refer to nothing.
func (m *Module) noteImport(block *hcl.Block, file string) hcl.Diagnostics {
	var given struct {
		To hcl.Expression `hcl:"to"`
		ID string         `hcl:"id"`
	}
	var to hcl.Traversal
	diags := gohcl.DecodeBody(block.Body, nil, &given)
	if !diags.HasErrors() {
		to, diags = hcl.AbsTraversalForExpr(given.To)
	}
	body, native := block.Body.(*hclsyntax.Body)
	if diags.HasErrors() || !native {
		return refusal(&block.DefRange, "Import block is not supported",
			"In a component, an import block has only to and id, both without references, and is not in a JSON file.")
	}
	m.Imports = append(m.Imports, Import{
		To: to, ID: given.ID, File: file, FirstLine: block.DefRange.Start.Line, LastLine: body.SrcRange.End.Line,
	})
	return nil
}
