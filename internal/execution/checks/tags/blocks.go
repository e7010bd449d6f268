package tags

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
)

// dynamicTags takes the place of all of a group's tag blocks. Its verb is a map of objects by key.
const dynamicTags = `dynamic "tag" {
for_each = %s
content {
key = tag.key
value = tag.value.value
propagate_at_launch = tag.value.propagate_at_launch
}
}
`

func propagated(value string) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"value": cty.StringVal(value), "propagate_at_launch": cty.True})
}

var (
	groupSchema   = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: tagBlock}, {Type: "dynamic", LabelNames: []string{"type"}}}}
	dynamicSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "for_each"}, {Name: "iterator"}}, Blocks: []hcl.BlockHeaderSchema{{Type: "content"}},
	}
)

// ownTagBlocks turns a group's tag blocks, plain and dynamic, into a map for dynamicTags.
func ownTagBlocks(file *subject.File, group hcl.Body) string {
	var lists []string
	content, _, _ := group.PartialContent(groupSchema)
	for _, block := range content.Blocks {
		if block.Type == tagBlock {
			lists = append(lists, "["+tagObject(file, block.Body)+"]")
			continue
		}
		dynamic, _, _ := block.Body.PartialContent(dynamicSchema)
		if block.Labels[0] != tagBlock || dynamic.Attributes["for_each"] == nil || len(dynamic.Blocks) == 0 {
			continue
		}
		iterator := tagBlock
		if attribute := dynamic.Attributes["iterator"]; attribute != nil {
			iterator = hcl.ExprAsKeyword(attribute.Expr)
		}
		lists = append(lists, fmt.Sprintf("[for %s in [for loam_key, loam_value in %s : {key = loam_key, value = loam_value}] : %s]",
			iterator, source(file, dynamic.Attributes["for_each"].Expr), tagObject(file, dynamic.Blocks[0].Body)))
	}
	if len(lists) == 0 {
		return ""
	}
	return fmt.Sprintf("merge([for loam_tag in flatten([%s]) : {(loam_tag.key) = loam_tag}]...)", strings.Join(lists, ", "))
}

func tagObject(file *subject.File, body hcl.Body) string {
	var entries []string
	attributes, _ := body.JustAttributes() // The engine reports a block that is malformed.
	for _, name := range []string{"key", "value", "propagate_at_launch"} {
		if attribute := attributes[name]; attribute != nil {
			entries = append(entries, name+" = "+source(file, attribute.Expr))
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
