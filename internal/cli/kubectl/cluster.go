package kubectl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
)

// pollInterval is the time between two looks at an object that is expected to change.
const pollInterval = 250 * time.Millisecond

// cluster is one namespace, as the caller sees it.
type cluster struct {
	namespace string
	typed     kubernetes.Interface
	dynamic   dynamic.Interface
	kinds     []kind
}

// kind is one whose objects have runs.
type kind struct {
	metav1.APIResource
	schema.GroupVersion
}

func connect(config clientcmd.ClientConfig) (*cluster, error) {
	rest, err := config.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	rest.QPS = -1
	c := &cluster{}
	if c.namespace, _, err = config.Namespace(); err != nil {
		return nil, err
	}
	if c.typed, err = kubernetes.NewForConfig(rest); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfig(rest); err != nil {
		return nil, err
	}
	// Some other API that is down is no reason to fail.
	lists, err := discovery.ServerPreferredNamespacedResources(c.typed.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("listing the cluster's kinds: %w", err)
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if k := (kind{resource, version}); k.hasRuns() {
				c.kinds = append(c.kinds, k)
			}
		}
	}
	slices.SortFunc(c.kinds, func(a, b kind) int { return strings.Compare(a.fullName(), b.fullName()) })
	return c, nil
}

func (k kind) group() string    { return k.GroupVersion.Group }
func (k kind) fullName() string { return k.Name + "." + k.group() }

func (k kind) hasRuns() bool {
	switch k.group() {
	case v1alpha2.GroupVersion.Group:
		return k.Kind == "Module" || k.Kind == "Workspace"
	case v1alpha1.GroupVersion.Group:
		return k.Kind == "Stack"
	}
	return slices.Contains(k.Categories, "loam")
}

// answersTo takes any name that kubectl takes for a kind.
func (k kind) answersTo(text string) bool {
	name, group, _ := strings.Cut(strings.ToLower(text), ".")
	named := slices.Contains(append([]string{k.Name, k.SingularName, strings.ToLower(k.Kind)}, k.ShortNames...), name)
	return named && slices.Contains([]string{"", k.group(), k.GroupVersion.Version + "." + k.group()}, group)
}

func (c *cluster) kindNamed(text string) (kind, error) {
	var found kind
	var all, matching []string
	for _, k := range c.kinds {
		if all = append(all, k.fullName()); k.answersTo(text) {
			found, matching = k, append(matching, k.fullName())
		}
	}
	switch {
	case len(all) == 0:
		return found, errors.New("the cluster has none of loam's kinds")
	case len(matching) == 0:
		return found, fmt.Errorf("%q is not a kind that has runs; those are: %s", text, strings.Join(all, ", "))
	case len(matching) > 1:
		return found, fmt.Errorf("%q may be any of: %s", text, strings.Join(matching, ", "))
	}
	return found, nil
}

func (c *cluster) objectsOf(k kind) dynamic.ResourceInterface {
	return c.dynamic.Resource(k.WithResource(k.Name)).Namespace(c.namespace)
}

// find returns the object that a command's arguments name.
func (c *cluster) find(ctx context.Context, args []string) (*object, error) {
	kindName, name, err := splitReference(args)
	if err != nil {
		return nil, err
	}
	k, err := c.kindNamed(kindName)
	if err != nil {
		return nil, err
	}
	found, err := c.objectsOf(k).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return decode(k, found)
}

// reread brings an object up to date.
func (c *cluster) reread(ctx context.Context, obj *object) error {
	found, err := c.objectsOf(obj.kind).Get(ctx, obj.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if found.GetUID() != obj.UID {
		return fmt.Errorf("%s has been deleted, and another has its name", obj)
	}
	latest, err := decode(obj.kind, found)
	if err == nil {
		*obj = *latest
	}
	return err
}

// annotate fails with a conflict if the object has changed since it was read. A nil value removes its key.
func (c *cluster) annotate(ctx context.Context, obj *object, annotations map[string]*string, dryRun ...string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = obj.ResourceVersion, annotations
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = c.objectsOf(obj.kind).Patch(ctx, obj.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: Name, DryRun: dryRun})
	return err
}

// caller returns the name by which the API server knows the user.
func (c *cluster) caller(ctx context.Context) (string, error) {
	review, err := c.typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("asking the cluster for your name: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
