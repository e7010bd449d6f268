package diff

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// change is what would happen to one object.
type change struct {
	key key
	// wanted is nil for an object that would be deleted. live is nil for a new one, and after a rename has the former name.
	wanted, live *unstructured.Unstructured
	// producers are the objects whose outputs it takes, as far as those change too.
	producers []string
}

func (c *cluster) compare(ctx context.Context, o Options) ([]*change, error) {
	wanted, err := c.admit(ctx, o.Manifests, o.Namespace)
	if err != nil {
		return nil, err
	}
	all := map[key]*change{}
	for id, obj := range wanted {
		all[id] = &change{key: id, wanted: obj}
	}
	for _, m := range o.Base {
		if id, matters := c.keyOf(m, o.Namespace); matters && id.kind != configMapKind && id.Name != "" && all[id] == nil {
			all[id] = &change{key: id}
		}
	}
	for id, one := range all {
		if one.live, err = c.get(ctx, id); err != nil {
			return nil, err
		}
	}
	if err := c.addReaders(ctx, all); err != nil {
		return nil, err
	}
	changes := slices.SortedFunc(maps.Values(all), func(a, b *change) int { return strings.Compare(a.key.String(), b.key.String()) })
	changes = joinRenames(slices.DeleteFunc(changes, func(one *change) bool { return !c.affects(one) }))
	for _, one := range changes {
		one.findProducers(changes)
	}
	return changes, nil
}

// addReaders adds the objects that are not among the manifests, and could read a ConfigMap that changes.
func (c *cluster) addReaders(ctx context.Context, all map[key]*change) error {
	namespaces := map[string]bool{}
	for configMap := range c.configMaps {
		namespaces[configMap.Namespace] = true
	}
	for namespace := range namespaces {
		for name, k := range c.kinds {
			if !k.namespaced || !k.served() {
				continue
			}
			list, err := c.dynamic.Resource(k.resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
			switch {
			case apierrors.IsForbidden(err):
				c.unlisted = append(c.unlisted, name.Kind)
				continue
			case apierrors.IsNotFound(err):
				continue
			case err != nil:
				return fmt.Errorf("looking for what reads the ConfigMaps of namespace %q: %w", namespace, err)
			}
			for _, live := range list.Items {
				// The Workspace that a Module keeps is reported with its Module.
				if id := (key{name, client.ObjectKeyFromObject(&live)}); all[id] == nil && metav1.GetControllerOf(&live) == nil {
					all[id] = &change{key: id, wanted: &live, live: &live}
				}
			}
		}
	}
	return nil
}

func (c *cluster) affects(one *change) bool {
	if one.wanted == nil || one.live == nil {
		return one.wanted != one.live
	}
	return len(c.changedFields(one, "spec")) > 0
}

// changedFields names the fields beneath a path that differ, or that read a ConfigMap which does.
func (c *cluster) changedFields(one *change, path ...string) (changed []string) {
	wanted, live := fieldsAt(one.wanted, path...), fieldsAt(one.live, path...)
	names := slices.Concat(slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(live)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		differs := !equality.Semantic.DeepEqual(wanted[name], live[name])
		eachReference(name, wanted[name], func(kind, name string) {
			differs = differs || (kind == configMapKind.Kind && c.configMaps[client.ObjectKey{Namespace: one.key.Namespace, Name: name}] != nil)
		})
		if differs {
			changed = append(changed, strings.Join(path, ".")+"."+name)
		}
	}
	return changed
}

func fieldsAt(obj *unstructured.Unstructured, path ...string) map[string]any {
	if obj == nil {
		return nil
	}
	found, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	fields, _ := found.(map[string]any)
	return fields
}

// eachReference visits the ConfigMaps and the producers that a field names at any depth. All kinds spell those the same.
func eachReference(field string, value any, visit func(kind, name string)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachReference(field, item, visit)
		}
	case map[string]any:
		text := func(name string) string { return fmt.Sprint(value[name]) }
		switch field {
		case "configMapKeyRef":
			visit(configMapKind.Kind, text("name"))
		case "filesFrom":
			visit(configMapKind.Kind, text("configMap"))
		case "moduleOutputRef":
			visit(moduleKind.Kind, text("name"))
		case "outputRef":
			kind, _, _ := strings.Cut(text("kind"), ".")
			visit(kind, text("name"))
		}
		for name, member := range value {
			eachReference(name, member, visit)
		}
	}
}

func (one *change) findProducers(changes []*change) {
	eachReference("spec", fieldsAt(one.wanted, "spec"), func(kind, name string) {
		for _, other := range changes {
			if other.key.kind.Kind == kind && other.key.Name == name && other.key.Namespace == one.key.Namespace {
				one.producers = append(one.producers, other.key.String())
			}
		}
	})
	slices.Sort(one.producers)
	one.producers = slices.Compact(one.producers)
}

// joinRenames makes one change of a deletion and a new object that asks for the same remote one. The operator hands that over.
func joinRenames(changes []*change) (joined []*change) {
	for _, one := range changes {
		heir := slices.IndexFunc(changes, func(other *change) bool {
			return one.wanted == nil && other.live == nil && other.key.kind == one.key.kind && succeeds(other.wanted, one.live)
		})
		if heir >= 0 {
			changes[heir].live = one.live
		} else {
			joined = append(joined, one)
		}
	}
	return joined
}

func succeeds(heir, former *unstructured.Unstructured) bool {
	same := func(fields ...string) bool {
		return !slices.ContainsFunc(fields, func(name string) bool {
			return !equality.Semantic.DeepEqual(fieldsAt(heir, "spec")[name], fieldsAt(former, "spec")[name])
		})
	}
	switch heir.GroupVersionKind().GroupKind() {
	case moduleKind:
		id, _, _ := unstructured.NestedString(heir.Object, "spec", "workspace", "id")
		return same("organization", "workspace") || (id != "" && fieldsAt(former, "status")["workspaceID"] == id)
	case stackKind:
		return same("organization", "project", "name")
	}
	return false
}

// decode fills in two objects of the change's kind. The wanted one gets the identity and the status of the live one.
func (one *change) decode(wanted, live any) error {
	into := func(typed any, obj *unstructured.Unstructured) error {
		text, err := json.Marshal(obj.Object)
		if err != nil {
			return err
		}
		return json.Unmarshal(text, typed)
	}
	if one.live != nil {
		if err := into(live, one.live); err != nil || one.wanted == nil {
			return err
		}
	}
	applied := one.wanted.DeepCopy()
	if one.live != nil {
		applied.SetUID(one.live.GetUID())
		applied.Object["status"] = one.live.Object["status"]
	}
	return into(wanted, applied)
}
