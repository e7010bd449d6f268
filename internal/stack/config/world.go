package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// World gives a deployment what is not in the Stack's files. Its errors are shown at the reference.
type World interface {
	// Stored returns a variable of a variable set.
	Stored(store Store, key string) (cty.Value, error)
	// IdentityToken returns a new JWT.
	IdentityToken(audience []string) (cty.Value, error)
	// Upstream returns, as an object, what another Stack of the project has published.
	Upstream(source Upstream) (cty.Value, error)
}

// Store names a variable set, by one of ID and Name, and a category within it.
type Store struct{ ID, Name, Category string }

// Upstream names another Stack.
type Upstream struct{ Organization, Project, Stack string }

type unknownWorld struct{}

func (unknownWorld) Stored(Store, string) (cty.Value, error) { return cty.DynamicVal, nil }
func (unknownWorld) IdentityToken([]string) (cty.Value, error) {
	return cty.UnknownVal(cty.String), nil
}
func (unknownWorld) Upstream(Upstream) (cty.Value, error) { return cty.DynamicVal, nil }

type tokenBlock struct {
	Name     string    `hcl:"name,label"`
	Audience []string  `hcl:"audience"`
	At       hcl.Range `hcl:",def_range"`
}

type storeBlock struct {
	Type     string    `hcl:"type,label"`
	Label    string    `hcl:"label,label"`
	ID       string    `hcl:"id,optional"`
	Name     string    `hcl:"name,optional"`
	Category string    `hcl:"category,optional"`
	At       hcl.Range `hcl:",def_range"`
}

type upstreamBlock struct {
	Name   string    `hcl:"name,label"`
	Type   string    `hcl:"type"`
	Source string    `hcl:"source"`
	At     hcl.Range `hcl:",def_range"`
}

func (b *upstreamBlock) upstream() (Upstream, bool) {
	parts := strings.Split(b.Source, "/")
	if len(parts) != 4 || slices.Contains(parts, "") || b.Type != "stack" {
		return Upstream{}, false
	}
	return Upstream{parts[1], parts[2], parts[3]}, true
}

// Upstreams lists the Stacks whose published outputs this one reads.
func (s *Stack) Upstreams() (upstreams []Upstream) {
	for _, block := range s.deploy.Upstreams {
		upstream, _ := block.upstream()
		upstreams = append(upstreams, upstream)
	}
	return upstreams
}

func (f *deployFile) checkWorld(names *declarations) (diags hcl.Diagnostics) {
	// A server signs each of them at every step.
	const maxTokens = 100
	if len(f.Tokens) > maxTokens {
		return refusal(&f.Tokens[maxTokens].At, "Too many identity tokens", "A Stack has at most %d.", maxTokens)
	}
	for _, block := range f.Tokens {
		if diags = append(diags, names.add("identity_token."+block.Name, block.At)...); len(block.Audience) == 0 {
			diags = append(diags, problem(&block.At, "Identity token without an audience", "audience lists at least one."))
		}
	}
	for _, block := range f.Stores {
		diags = append(diags, names.add("store."+block.Type+"."+block.Label, block.At)...)
		if block.Type != "varset" || (block.ID == "") == (block.Name == "") || (block.Category != "terraform" && block.Category != "env") {
			diags = append(diags,
				problem(&block.At, "Invalid store", `A store is a "varset", with either id or name, and category "terraform" or "env".`))
		}
	}
	for _, block := range f.Upstreams {
		diags = append(diags, names.add("upstream_input."+block.Name, block.At)...)
		if _, valid := block.upstream(); !valid {
			diags = append(diags,
				problem(&block.At, "Invalid upstream input", `It has type = "stack" and source = "HOST/ORGANIZATION/PROJECT/STACK".`))
		}
	}
	return diags
}

// deployScope holds all that the deployment files can refer to, but the deployments.
func (s *Stack) deployScope(world World, diags *hcl.Diagnostics) scope {
	f, deploy := &s.deploy, scope{values: map[string]cty.Value{}, functions: s.functions(s.Dir), diags: diags}
	given := func(at hcl.Range, summary string) func(cty.Value, error) cty.Value {
		return func(value cty.Value, err error) cty.Value {
			if err != nil {
				return failed(refusal(&at, summary, "%v.", err))
			}
			return value
		}
	}
	for _, block := range f.Tokens {
		jwt := given(block.At, "No identity token")(world.IdentityToken(block.Audience))
		deploy.values["identity_token."+block.Name] = cty.ObjectVal(map[string]cty.Value{"jwt": withSecrecy(jwt, true, true)})
	}
	for _, block := range f.Upstreams {
		upstream, _ := block.upstream()
		deploy.values["upstream_input."+block.Name] = given(block.At, "No upstream input")(world.Upstream(upstream))
	}
	for _, block := range f.Stores {
		address, ephemeral, stable := "store."+block.Type+"."+block.Label, map[string]cty.Value{}, map[string]cty.Value{}
		// Only the keys that are named are asked for, as a machine's environment cannot be listed.
		for _, reference := range f.references {
			if names := namesOf(reference); addressOf(reference) == address && len(names) > 3 {
				key := names[3]
				if key == "stable" && len(names) > 4 {
					key = names[4]
				}
				stable[key] = given(reference.SourceRange(), "No stored value")(world.Stored(Store{block.ID, block.Name, block.Category}, key))
				ephemeral[key] = stable[key].Mark(Ephemeral)
			}
		}
		ephemeral["stable"] = cty.ObjectVal(stable)
		deploy.values[address] = cty.ObjectVal(ephemeral)
	}
	for _, n := range f.locals {
		deploy.values[n.address] = cty.DynamicVal // Only a cycle gets to see this.
	}
	for _, n := range f.locals {
		deploy.values[n.address] = deploy.eval(n.local.Expr)
	}
	return deploy
}
