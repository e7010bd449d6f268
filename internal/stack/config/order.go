package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// node is something that has a value which others can refer to. One of its blocks is set.
type node struct {
	address string
	at      hcl.Range
	// refers holds the addresses in its expressions, declared or not.
	refers []string

	local     *hcl.Attribute
	provider  *providerBlock
	component *component
	stack     *nestedStack
}

func localNodes(blocks []attributes) []*node {
	var nodes []*node
	for _, block := range blocks {
		for _, name := range slices.Sorted(maps.Keys(block.All)) {
			local := block.All[name]
			nodes = append(nodes, &node{address: "local." + name, at: local.NameRange, refers: referencesIn(local), local: local})
		}
	}
	return nodes
}

func (c *components) declaredNodes() []*node {
	nodes := localNodes(c.Locals)
	for _, p := range c.Providers {
		nodes = append(nodes, &node{address: p.address(), at: p.At, refers: referencesIn(p.attributes()...), provider: p})
	}
	for _, b := range c.Components {
		nodes = append(nodes, &node{
			address: "component." + b.Name, at: b.At, refers: referencesIn(b.ForEach, b.Inputs, b.Providers, b.DependsOn), component: b,
		})
	}
	for _, b := range c.Stacks {
		nodes = append(nodes, &node{address: "stack." + b.Name, at: b.At, refers: referencesIn(b.Inputs, b.DependsOn), stack: b})
	}
	return nodes
}

func referencesIn(attributes ...*hcl.Attribute) (addresses []string) {
	for _, attribute := range attributes {
		if attribute != nil {
			for _, traversal := range attribute.Expr.Variables() {
				addresses = append(addresses, addressOf(traversal))
			}
		}
	}
	return addresses
}

// namesOf returns the names with which a reference begins, whether written with dots or as keys.
func namesOf(traversal hcl.Traversal) []string {
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() != cty.String {
				return names
			}
			names = append(names, step.Key.AsString())
		default:
			return names
		}
	}
	return names
}

// addressOf returns the declaration that a reference is to, such as "provider.aws.main".
func addressOf(traversal hcl.Traversal) string {
	names := namesOf(traversal)
	return strings.Join(names[:min(namesInAddress(names[0]), len(names))], ".")
}

func namesInAddress(kind string) int {
	if kind == "provider" || kind == "store" {
		return 3
	}
	return 2
}

// inOrder puts each node after those that it refers to, and reports the path of each cycle.
func inOrder(nodes []*node) (ordered []*node, cycles hcl.Diagnostics) {
	byAddress, begun, done := map[string]*node{}, map[*node]bool{}, map[*node]bool{}
	for _, n := range nodes {
		byAddress[n.address] = n
	}
	var trail []string
	var visit func(*node)
	visit = func(n *node) {
		if n == nil || done[n] {
			return
		}
		if begun[n] {
			if len(cycles) < maxDiagnostics {
				cycles = append(cycles,
					problem(&n.at, "Cycle", "%s -> %s", strings.Join(trail[slices.Index(trail, n.address):], " -> "), n.address))
			}
			return
		}
		trail, begun[n] = append(trail, n.address), true
		for _, address := range n.refers {
			visit(byAddress[address])
		}
		trail, done[n], ordered = trail[:len(trail)-1], true, append(ordered, n)
	}
	for _, n := range nodes {
		visit(byAddress[n.address])
	}
	return ordered, cycles
}
