package hcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// kinds has the Workspace before the Module, which is also the order in which to resume them.
var kinds = []schema.GroupVersionKind{
	v1alpha2.GroupVersion.WithKind("Project"), v1alpha1.GroupVersion.WithKind("VariableSet"), v1alpha2.GroupVersion.WithKind("AgentPool"),
	v1alpha1.GroupVersion.WithKind("PolicySet"), v1alpha2.GroupVersion.WithKind("AgentToken"),
	v1alpha2.GroupVersion.WithKind("RunsCollector"),
	v1alpha2.GroupVersion.WithKind("Workspace"), v1alpha2.GroupVersion.WithKind("Module"), v1alpha1.GroupVersion.WithKind("Stack"),
}

// cluster holds objects without their types, since all kinds are treated alike.
type cluster struct {
	kube client.Client
	// bound are the objects that hold an ID of the source.
	bound []*unstructured.Unstructured
	// supplied names the object that has a variable in its spec.
	supplied map[Sensitive]string
	// resources are those that the cluster serves, as kubectl names them.
	resources []string
}

func nameOf(obj *unstructured.Unstructured) string {
	return obj.GetKind() + " " + client.ObjectKeyFromObject(obj).String()
}

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}

func (c *Copy) surveyCluster(ctx context.Context) error {
	if c.options.Cluster == nil {
		return nil
	}
	kube, err := client.New(c.options.Cluster, client.Options{FieldOwner: "loam-migrate"})
	if err != nil {
		return err
	}
	c.cluster = &cluster{kube: kube, supplied: map[Sensitive]string{}}
	for _, kind := range kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := kube.List(ctx, &list); meta.IsNoMatchError(err) {
			if kind.Kind == "Workspace" {
				c.problem(`the cluster does not serve Workspaces of %s: run "loam migrate" first, or give --no-cluster`, kind.GroupVersion())
			}
			continue
		} else if err != nil {
			return fmt.Errorf("listing the cluster's %ss: %w", kind.Kind, err)
		}
		c.cluster.resources = append(c.cluster.resources, strings.ToLower(kind.Kind)+"s."+kind.Group)
		for _, obj := range list.Items {
			if strings.EqualFold(text(&obj, "spec", "organization"), c.org.Name) {
				if err := c.surveyPolicySet(ctx, &obj); err != nil {
					return err
				}
				c.surveyObject(&obj)
			}
		}
	}
	slices.Sort(c.TokenSecrets)
	c.TokenSecrets = slices.Compact(c.TokenSecrets)
	return nil
}

// surveyPolicySet makes the object of one of the source's policy sets count as bound, although the set gets no
// copy. Unless the object moves too, and the operator makes the set anew, the workspaces would run unguarded.
func (c *Copy) surveyPolicySet(ctx context.Context, obj *unstructured.Unstructured) error {
	id := text(obj, "status", "id")
	if obj.GetKind() != "PolicySet" || id == "" {
		return nil
	}
	set, err := tfeclient.OrNone(c.from.PolicySets.Read(ctx, id))
	if err != nil {
		return fmt.Errorf("reading the policy set of %s: %w", nameOf(obj), err)
	}
	if set != nil {
		c.ids[id] = ""
	}
	return nil
}

func (c *Copy) surveyObject(obj *unstructured.Unstructured) {
	if obj.GetKind() == "Stack" {
		c.leaveOut("%s and its states: pause it, or an operator of the new server makes its infrastructure a second time", nameOf(obj))
		return
	}
	if noun := map[string]string{"Workspace": workspaceNoun, "VariableSet": setNoun}[obj.GetKind()]; noun != "" {
		for field, category := range map[string]tfe.CategoryType{
			"terraformVariables": tfe.CategoryTerraform, "environmentVariables": tfe.CategoryEnv,
		} {
			list, _, _ := unstructured.NestedSlice(obj.Object, "spec", field)
			for _, entry := range list {
				variable, _ := entry.(map[string]any)
				key, _ := variable["name"].(string)
				c.cluster.supplied[Sensitive{Owner: inWords(noun, text(obj, "spec", "name")), Category: string(category), Key: key}] = nameOf(obj)
			}
		}
	}
	bound := false
	for _, part := range []string{"spec", "status"} {
		eachID(obj.Object[part], func(id string) string {
			bound = bound || c.knows(id)
			return id
		})
	}
	if bound || (obj.GetLabels()[LabelPaused] != "" && obj.GetAnnotations()[v1alpha2.AnnotationPaused] == "true") {
		c.TokenSecrets = append(c.TokenSecrets, obj.GetNamespace()+"/"+text(obj, "spec", "token", "secretKeyRef", "name"))
	}
	if !bound {
		return
	}
	if obj.GetDeletionTimestamp() != nil {
		c.problem("%s is being deleted: let that end first", nameOf(obj))
	}
	eachID(obj.Object["spec"], func(id string) string {
		// An attempt that was cut off may have rebound the spec.
		if !c.knows(id) && !slices.Contains(slices.Collect(maps.Values(c.ids)), id) {
			c.leaveOut("%s names %s, which has no copy: change its spec", nameOf(obj), id)
		}
		return id
	})
	c.cluster.bound, c.Objects = append(c.cluster.bound, obj), append(c.Objects, nameOf(obj))
}

// freeForm are the fields within which a name that looks like an ID's is the user's own.
var freeForm = []string{"agentDeployment", "checks", "files"}

// eachID replaces the value of each field that holds a remote ID. A variable's value is none of them.
func eachID(value any, replace func(id string) string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			eachID(element, replace)
		}
	case map[string]any:
		for name, field := range value {
			if id, is := field.(string); is && (name == "id" || name == "configurationVersion" || strings.HasSuffix(name, "ID")) {
				value[name] = replace(id)
			} else if !slices.Contains(freeForm, name) {
				eachID(field, replace)
			}
		}
	}
}
