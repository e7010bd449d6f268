package tags

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Wanted are the tags of all sets together.
type Wanted struct {
	// Defaults yield to a resource's own tags, and Forced do not.
	Defaults, Forced map[string]string
}

// Merge gathers the sets' tags. An inherited set wins over the module's own, and an earlier set over a later.
func Merge(sets []check.Set) Wanted {
	wanted := Wanted{Defaults: map[string]string{}, Forced: map[string]string{}}
	for _, inherited := range []bool{false, true} {
		for _, set := range slices.Backward(sets) {
			if tags := set.Settings.Tags; tags != nil && set.Inherited == inherited {
				maps.Copy(wanted.Defaults, tags.Values)
				if tags.Overwrite {
					maps.Copy(wanted.Forced, tags.Values)
				}
			}
		}
	}
	return wanted
}

// Write adds an override file to each module that has something to tag. So the modules' own files stay as
// they are, and every line that a check or the engine names is the author's line.
func Write(config *subject.Config, taggable Taggable, wanted Wanted) error {
	// A link must not lead a file out of the scratch copy.
	root, err := os.OpenRoot(config.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, dir := range config.Dirs() {
		files := config.FilesIn(dir)
		text := overrides(files, taggable, wanted)
		if text == "" {
			continue
		}
		file := &subject.File{Path: path.Join(dir, overrideName(files)), Text: hclwrite.Format([]byte(text))}
		if err := root.WriteFile(file.Path, file.Text, 0o644); err != nil {
			return fmt.Errorf("tagging the module in %s: %w", dir, err)
		}
		config.Added = append(config.Added, file)
	}
	return nil
}

// overrideName sorts after the module's own files, since the last override wins.
func overrideName(files []*subject.File) string {
	const name = "zzzz_loam_tags_override.tf"
	if last := path.Base(files[len(files)-1].Path); last >= name {
		return last + "_" + name
	}
	return name
}

func overrides(files []*subject.File, taggable Taggable, wanted Wanted) string {
	type resource struct{ kind, name string }
	var resources []resource
	own := map[resource]string{}
	for _, amending := range []bool{false, true} {
		for _, file := range files {
			for _, block := range file.Blocks.OfType("resource") {
				r := resource{block.Labels[0], block.Labels[1]}
				if file.IsOverride() != amending || taggable[r.kind] == "" {
					continue
				}
				if !amending {
					resources = append(resources, r)
				}
				if expression := ownTags(file, block.Body, taggable[r.kind]); expression != "" {
					own[r] = expression
				}
			}
		}
	}
	var text strings.Builder
	for _, r := range resources {
		fmt.Fprintf(&text, "resource %s %s {\n", literal(cty.StringVal(r.kind)), literal(cty.StringVal(r.name)))
		if taggable[r.kind] == tagBlock {
			fmt.Fprintf(&text, dynamicTags, wanted.around(own[r], propagated))
		} else {
			fmt.Fprintf(&text, "%s = %s\n", taggable[r.kind], wanted.around(own[r], cty.StringVal))
		}
		text.WriteString("}\n\n")
	}
	return text.String()
}

// around returns the expression that merges the wanted tags with a resource's own.
func (w Wanted) around(own string, value func(string) cty.Value) string {
	object := func(tags map[string]string) string {
		values := map[string]cty.Value{}
		for key, text := range tags {
			values[key] = value(text)
		}
		return string(literal(cty.ObjectVal(values)))
	}
	parts := []string{object(w.Defaults)}
	if own != "" {
		parts = append(parts, own)
	}
	if len(w.Forced) > 0 {
		parts = append(parts, object(w.Forced))
	}
	return "merge(" + strings.Join(parts, ", ") + ")"
}

// ownTags returns an expression for the map of tags that a block sets itself, or "" if it sets none.
func ownTags(file *subject.File, body hcl.Body, argument string) string {
	if argument == tagBlock {
		return ownTagBlocks(file, body)
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: argument}}})
	if attribute := content.Attributes[argument]; attribute != nil {
		return source(file, attribute.Expr)
	}
	return ""
}

func literal(value cty.Value) []byte { return hclvalue.Expression(value).Bytes() }
