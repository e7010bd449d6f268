package config

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ParseConstant reads an expression that refers to nothing. Its error does not quote it.
func ParseConstant(text string) (cty.Value, error) {
	// A heredoc must end with a line break, which those who store one tend to trim.
	source := []byte(text + "\n")
	if checkNesting(source, "") == nil {
		if expression, diags := hclsyntax.ParseExpression(source, "", hcl.InitialPos); !diags.HasErrors() {
			meter(expression)
			if value, diags := constantOf(expression); !diags.HasErrors() {
				return value, nil
			}
		}
	}
	return cty.NilVal, errors.New("it is not a constant expression")
}
