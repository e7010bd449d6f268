package kubectl

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
)

// node is an object, with those whose outputs it takes and those that take its own. A Module's Workspace is its child too.
type node struct {
	*object
	parents, children []*node
}

func link(objects []*object) []*node {
	nodes := make([]*node, len(objects))
	givers := map[string][]*node{}
	for i, obj := range objects {
		nodes[i] = &node{object: obj}
		for _, key := range obj.gives() {
			givers[key] = append(givers[key], nodes[i])
		}
	}
	for _, n := range nodes {
		for _, key := range n.takes() {
			for _, giver := range givers[key] {
				if giver != n && !slices.Contains(n.parents, giver) {
					n.parents, giver.children = append(n.parents, giver), append(giver.children, n)
				}
			}
		}
	}
	return nodes
}

func objectKey(kind, name string) string { return strings.ToLower(kind) + "/" + name }

// dataKey stands for a ConfigMap and a Secret of outputs, which share their name.
func dataKey(name string) string { return "/" + name }

func (o *object) gives() []string {
	keys := []string{objectKey(o.kind.Kind, o.Name), objectKey(o.kind.Kind+"."+o.kind.group(), o.Name)}
	var publisher interface{ OutputsName() string }
	var spec any
	switch o.kind.fullName() {
	case "modules." + v1alpha2.GroupVersion.Group:
		module := &v1alpha2.Module{ObjectMeta: o.ObjectMeta}
		publisher, spec = module, &module.Spec
	case "workspaces." + v1alpha2.GroupVersion.Group:
		workspace := &v1alpha2.Workspace{ObjectMeta: o.ObjectMeta}
		publisher, spec = workspace, &workspace.Spec
	case "stacks." + v1alpha1.GroupVersion.Group:
		stack := &v1alpha1.Stack{ObjectMeta: o.ObjectMeta}
		publisher, spec = stack, &stack.Spec
	default:
		return append(keys, dataKey(v1alpha1.InstanceOutputsName(o.kind.Kind, o.Name)))
	}
	_ = json.Unmarshal(o.Spec, spec) // The API server has checked it.
	return append(keys, dataKey(publisher.OutputsName()))
}

func (o *object) takes() []string {
	if owner := metav1.GetControllerOf(&o.ObjectMeta); owner != nil && owner.Kind == "Module" && o.kind.Kind == "Workspace" {
		return []string{objectKey(owner.Kind, owner.Name)} // Its Module takes the same.
	}
	// An instance's spec has whatever shape its module gives it.
	var spec any
	_ = json.Unmarshal(o.Spec, &spec)
	keys := references(spec)
	slices.Sort(keys)
	return keys
}

// references finds the fields by which a spec takes a value from elsewhere.
func references(value any) (keys []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			keys = append(keys, references(item)...)
		}
	case map[string]any:
		for field, inner := range value {
			ref, _ := inner.(map[string]any)
			text := func(key string) string { s, _ := ref[key].(string); return s }
			switch field {
			case "moduleOutputRef":
				keys = append(keys, objectKey("Module", text("name")))
			case "outputRef":
				keys = append(keys, objectKey(text("kind"), text("name")))
			case "configMapKeyRef", "secretKeyRef":
				keys = append(keys, dataKey(text("name")))
			case "filesFrom":
				keys = append(keys, dataKey(text("configMap")))
			default:
				keys = append(keys, references(inner)...)
			}
		}
	}
	return keys
}

// lineage cuts the graph down to one object, all that feeds it and all that it feeds.
func lineage(nodes []*node, obj *object) []*node {
	kept := map[*node]bool{}
	for _, onward := range []func(*node) []*node{
		func(n *node) []*node { return n.parents }, func(n *node) []*node { return n.children },
	} {
		seen := map[*node]bool{}
		queue := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.UID != obj.UID })
		for ; len(queue) > 0; queue = queue[1:] {
			if n := queue[0]; !seen[n] {
				seen[n], kept[n] = true, true
				queue = append(queue, onward(n)...)
			}
		}
	}
	dropped := func(n *node) bool { return !kept[n] }
	for n := range kept {
		n.parents, n.children = slices.DeleteFunc(n.parents, dropped), slices.DeleteFunc(n.children, dropped)
	}
	return slices.DeleteFunc(nodes, dropped)
}
