package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// builtinProvider is part of the engine, and takes no configuration.
const builtinProvider = "terraform"

type providerBlock struct {
	Type    string         `hcl:"type,label"`
	Name    string         `hcl:"name,label"`
	ForEach *hcl.Attribute `hcl:"for_each,optional"`
	Config  *struct {
		Body hcl.Body `hcl:",body"`
		Rest hcl.Body `hcl:",remain"`
	} `hcl:"config,block"`
	At hcl.Range `hcl:",def_range"`
}

// Provider is one configuration of a provider.
type Provider struct {
	Type, Source, Version string
	Config                Block

	// unknown says what the configuration waits for, if anything.
	unknown string
}

// Block is a provider's settings, or a block within them.
type Block struct {
	Type       string
	Labels     []string
	Attributes map[string]cty.Value
	Blocks     []Block
}

var providerType = cty.Capsule("provider configuration", reflect.TypeFor[Provider]())

func (p *providerBlock) address() string { return "provider." + p.Type + "." + p.Name }

func (p *providerBlock) body() *hclsyntax.Body {
	if p.Config == nil {
		return &hclsyntax.Body{}
	}
	return p.Config.Body.(*hclsyntax.Body)
}

// attributes returns every attribute in the block, at any depth.
func (p *providerBlock) attributes() []*hcl.Attribute {
	all := []*hcl.Attribute{p.ForEach}
	for bodies := []*hclsyntax.Body{p.body()}; len(bodies) > 0; bodies = bodies[1:] {
		for _, name := range slices.Sorted(maps.Keys(bodies[0].Attributes)) {
			all = append(all, bodies[0].Attributes[name].AsHCLAttribute())
		}
		for _, block := range bodies[0].Blocks {
			bodies = append(bodies, block.Body)
		}
	}
	return all
}

func (p *providerBlock) eval(s scope, required requirement) cty.Value {
	instances := s.expand(p.ForEach)
	return instances.collect(func(key string, s scope) cty.Value {
		settings := &settingsReader{}
		provider := &Provider{Type: p.Type, Source: required.source, Version: required.version, Config: settings.read(s, p.body())}
		if settings.unknown != "" {
			provider.unknown = fmt.Sprintf("%s%s is configured from %s", p.address(), instances.suffix(key), settings.unknown)
		}
		return cty.CapsuleVal(providerType, provider).WithMarks(lineage(settings.values...))
	})
}

// settingsReader evaluates a provider's settings without its schema, which only the engine has.
type settingsReader struct {
	values  []cty.Value
	unknown string
}

func (r *settingsReader) eval(s scope, expression hcl.Expression) cty.Value {
	value := s.eval(expression)
	if r.values = append(r.values, value); r.unknown == "" && !Known(value) {
		r.unknown = s.firstUnknown(expression)
	}
	return value
}

func (r *settingsReader) read(s scope, body *hclsyntax.Body) Block {
	read := Block{Attributes: map[string]cty.Value{}}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		read.Attributes[name] = r.eval(s, body.Attributes[name].Expr)
	}
	for _, block := range body.Blocks {
		if block.Type == "dynamic" {
			read.Blocks = append(read.Blocks, r.readDynamic(s, block)...)
			continue
		}
		inner := r.read(s, block.Body)
		inner.Type, inner.Labels = block.Type, block.Labels
		read.Blocks = append(read.Blocks, inner)
	}
	return read
}

func (r *settingsReader) readDynamic(s scope, block *hclsyntax.Block) (blocks []Block) {
	invalid := func() []Block {
		r.values = append(r.values, s.fail(problem(block.DefRange().Ptr(), "Invalid dynamic block",
			"A dynamic block has a name, a collection in for_each, and one content block.")))
		return nil
	}
	forEach, inner := block.Body.Attributes["for_each"], block.Body.Blocks
	if len(block.Labels) != 1 || !hclsyntax.ValidIdentifier(block.Labels[0]) || forEach == nil || len(inner) != 1 ||
		inner[0].Type != "content" {
		return invalid()
	}
	iterator := block.Labels[0]
	if named := block.Body.Attributes["iterator"]; named != nil {
		iterator = hcl.ExprAsKeyword(named.Expr)
	}
	collection, marks := r.eval(s, forEach.Expr).Unmark()
	if !collection.IsKnown() {
		return nil
	}
	if collection.IsNull() || !collection.CanIterateElements() {
		return invalid()
	}
	for key, element := range collection.Elements() {
		content := r.read(s.with(iterator, key.WithMarks(marks), element.WithMarks(marks)), inner[0].Body)
		content.Type = block.Labels[0]
		blocks = append(blocks, content)
	}
	return blocks
}

// providersOf evaluates a providers argument, whose keys may name an alias, as in aws.west.
func (s scope) providersOf(argument *hcl.Attribute) (providers map[string]*Provider, marks cty.ValueMarks, unknown string) {
	values, whole := s.providerValues(argument)
	providers, used := map[string]*Provider{}, []cty.Value{whole}
	if !whole.IsKnown() {
		unknown = "its providers come from " + s.firstUnknown(argument.Expr)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		bare, _ := value.Unmark()
		local, alias, aliased := strings.Cut(name, ".")
		switch {
		case !hclsyntax.ValidIdentifier(local) || (aliased && !hclsyntax.ValidIdentifier(alias)):
			value = s.fail(problem(&argument.Range, "Invalid provider name", "%q is not a name such as aws or aws.west.", name))
		case !bare.IsKnown():
			providers[name], unknown = nil, cmp.Or(unknown, fmt.Sprintf("its provider %s comes from a for_each", name))
		case bare.IsNull() || !bare.Type().Equals(providerType):
			value = s.fail(problem(&argument.Range, "Invalid provider",
				"%s must be one configuration: provider.TYPE.NAME, with a [key] if that has for_each.", name))
		default:
			provider := bare.EncapsulatedValue().(*Provider)
			if unknown = cmp.Or(unknown, provider.unknown); provider.Type != builtinProvider {
				providers[name] = provider
			}
		}
		used = append(used, value)
	}
	return providers, lineage(used...), unknown
}

func (s scope) providerValues(argument *hcl.Attribute) (map[string]cty.Value, cty.Value) {
	if argument == nil {
		return nil, cty.EmptyObjectVal
	}
	pairs, diags := hcl.ExprMap(argument.Expr)
	if diags.HasErrors() {
		members, whole, _ := s.members(argument)
		return members, whole
	}
	values := map[string]cty.Value{}
	for _, pair := range pairs {
		var name string
		if traversal, diags := hcl.AbsTraversalForExpr(pair.Key); !diags.HasErrors() {
			name = strings.Join(namesOf(traversal), ".")
		} else {
			_ = gohcl.DecodeExpression(pair.Key, nil, &name) // An empty name is refused.
		}
		values[name] = s.eval(pair.Value)
	}
	return values, cty.EmptyObjectVal
}
