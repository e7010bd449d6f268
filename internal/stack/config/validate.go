package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// unknownOutputs has the names of a module's outputs where those are known, so that a wrong name is an error.
func unknownOutputs(instance *Instance) cty.Value {
	if instance.module == nil {
		return cty.DynamicVal
	}
	outputs := map[string]cty.Value{}
	for name, o := range instance.module.Outputs {
		if !o.Ephemeral {
			outputs[name] = cty.DynamicVal
		}
	}
	return cty.ObjectVal(outputs)
}

func (s *Stack) unknownInputs() map[string]cty.Value {
	inputs := map[string]cty.Value{}
	for _, v := range s.root.Variables {
		inputs[v.Name] = cty.UnknownVal(v.constraint.kind.WithoutOptionalAttributesDeep())
	}
	return inputs
}

// validate evaluates all that can be without an engine: once with unknown inputs, and once for each deployment.
func (s *Stack) validate() hcl.Diagnostics {
	w := &walker{stack: s, visit: unknownOutputs}
	outputs := w.walk(s.root, "", s.unknownInputs(), nil, nil)
	deploy := s.deployScope(unknownWorld{}, &w.diags)
	for name := range outputs {
		outputs[name] = cty.DynamicVal
	}
	for _, d := range s.Deployments {
		if inputs, _, known := deploy.members(d.inputs); known {
			w.walk(s.root, "", inputs, &d.at, nil)
		}
	}
	s.checkRules(deploy)
	for _, d := range s.Deployments {
		deploy.values["deployment."+d.Name] = cty.ObjectVal(outputs)
	}
	for _, published := range s.deploy.Published {
		published.eval(deploy)
	}
	return w.diags
}

// Node is a component block, with those that it comes after.
type Node struct {
	Address   string   `json:"address"`
	Repeated  bool     `json:"repeated,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

// Graph returns the component blocks in an order in which they can be applied.
func (s *Stack) Graph() []Node {
	var nodes []Node
	w := &walker{stack: s}
	w.visit = func(instance *Instance) cty.Value {
		address := BlockOf(instance.Address)
		if instance.Removed {
			return cty.DynamicVal
		}
		if len(nodes) == 0 || nodes[len(nodes)-1].Address != address {
			nodes = append(nodes, Node{Address: address, Repeated: address != instance.Address})
		}
		node := &nodes[len(nodes)-1]
		for _, dependency := range instance.DependsOn {
			if block := BlockOf(dependency); !slices.Contains(node.DependsOn, block) {
				node.DependsOn = append(node.DependsOn, block)
			}
		}
		return unknownOutputs(instance)
	}
	w.walk(s.root, "", s.unknownInputs(), nil, nil)
	return nodes
}

// BlockOf returns an instance's address without its key.
func BlockOf(address string) string {
	block, _, _ := strings.Cut(address, "[")
	return block
}
