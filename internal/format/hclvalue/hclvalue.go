// Package hclvalue writes values into generated HCL, and bounds what reading and evaluating users' HCL can cost.
package hclvalue

import (
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Expression writes a value as HCL. hclwrite leaves keys bare, and an object that begins with the key
// "for" then reads as a loop.
func Expression(value cty.Value) hclwrite.Tokens {
	if value.IsNull() || !value.CanIterateElements() {
		return hclwrite.TokensForValue(value)
	}
	var elements []hclwrite.Tokens
	var attributes []hclwrite.ObjectAttrTokens
	keyed := value.Type().IsObjectType() || value.Type().IsMapType()
	for key, element := range value.Elements() {
		if keyed {
			attributes = append(attributes, hclwrite.ObjectAttrTokens{Name: hclwrite.TokensForValue(key), Value: Expression(element)})
		} else {
			elements = append(elements, Expression(element))
		}
	}
	if keyed {
		return hclwrite.TokensForObject(attributes)
	}
	return hclwrite.TokensForTuple(elements)
}
