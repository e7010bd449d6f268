package tags

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
)

// source returns an expression of a file in HCL's native syntax, fit to stand inside another.
func source(file *subject.File, expression hcl.Expression) string {
	text := expression.Range().SliceBytes(file.Text)
	if _, native := expression.(hclsyntax.Expression); native {
		return enclose(string(text))
	}
	var parts []string
	if pairs, diags := hcl.ExprMap(expression); !diags.HasErrors() {
		for _, pair := range pairs {
			parts = append(parts, source(file, pair.Key)+" = "+source(file, pair.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if elements, diags := hcl.ExprList(expression); !diags.HasErrors() {
		for _, element := range elements {
			parts = append(parts, source(file, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	var template *string
	if json.Unmarshal(text, &template) != nil || template == nil {
		return string(text) // A number, a boolean or null.
	}
	parsed, _ := hclsyntax.ParseTemplate([]byte(*template), "", hcl.InitialPos)
	if lone, is := parsed.(*hclsyntax.TemplateWrapExpr); is {
		return enclose(string(lone.Wrapped.Range().SliceBytes([]byte(*template))))
	}
	// A heredoc is a template without escapes, as a string in JSON is once decoded.
	end := "EOT"
	for strings.Contains(*template, end) {
		end += "_"
	}
	return "(trimsuffix(<<" + end + "\n" + *template + "\n" + end + "\n, \"\\n\"))"
}

// enclose ends with a line break, which a heredoc needs.
func enclose(expression string) string { return "(" + expression + "\n)" }
