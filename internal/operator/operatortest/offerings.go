package operatortest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/offered"
)

// Repository is a module in Git.
type Repository struct {
	e   *Env
	dir string
}

// NewRepository returns one without a commit.
func (e *Env) NewRepository() Repository {
	r := Repository{e, e.T.TempDir()}
	r.git("init")
	return r
}

// Release commits a module under a tag, and returns its source address.
func (r Repository) Release(tag, mainTF string) string {
	require.NoError(r.e.T, os.WriteFile(filepath.Join(r.dir, "main.tf"), []byte(mainTF), 0o644))
	r.git("add", ".")
	r.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", tag)
	r.git("tag", "--force", tag)
	return "git::file://" + r.dir + "?ref=" + tag
}

func (r Repository) git(args ...string) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir}
	out, err := cmd.CombinedOutput()
	require.NoError(r.e.T, err, "%s", out)
}

// Group is an API group that no other test has.
func (e *Env) Group() string { return e.Namespace + ".example.com" }

// Offering is a test's hold on an Offering and its kind.
type Offering struct {
	Handle[*v1alpha1.Offering]
	API v1alpha1.OfferingAPI
}

// Offer makes an Offering of a kind in Group, with the namespace's token. The rest of its spec is in YAML.
func (e *Env) Offer(name, kind, spec string, args ...any) Offering {
	e.T.Helper()
	const common = "api: {group: %q, kind: %s}\ntoken: {secretKeyRef: {namespace: %s, name: %s, key: token}}\n"
	whole := fmt.Sprintf(common, e.Group(), kind, e.Namespace, TokenSecret) + fmt.Sprintf(spec, args...)
	return Offering{Create[*v1alpha1.Offering](e, e.Namespace+"-"+name, "%s", whole), v1alpha1.OfferingAPI{Group: e.Group(), Kind: kind}}
}

// Instance returns the handle of an instance in a world's namespace, which need not exist.
func (o Offering) Instance(in *Env, name string) Handle[*offered.Instance] {
	kind := o.API.GroupVersionKind()
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(kind, &offered.Instance{})
	metav1.AddToGroupVersion(scheme, kind.GroupVersion())
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.AddSpecific(kind, o.API.Resource(), o.API.Resource(), meta.RESTScopeNamespace)
	kube, err := client.New(in.Cluster.Config, client.Options{Scheme: scheme, Mapper: mapper, FieldValidation: metav1.FieldValidationStrict})
	require.NoError(in.T, err)
	world := *in
	world.Kube = client.NewNamespacedClient(kube, in.Namespace)
	return Object[*offered.Instance](&world, name)
}

// TryOrder makes an instance from its spec in YAML.
func (o Offering) TryOrder(in *Env, name, spec string, args ...any) error {
	fields := map[string]any{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, spec, args...), &fields); err != nil {
		return err
	}
	manifest := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	manifest.SetGroupVersionKind(o.API.GroupVersionKind())
	manifest.SetName(name)
	return o.Instance(in, name).e.Kube.Create(in.T.Context(), manifest)
}

// Order is TryOrder for an instance that is valid.
func (o Offering) Order(in *Env, name, spec string, args ...any) Handle[*offered.Instance] {
	in.T.Helper()
	require.NoError(in.T, o.TryOrder(in, name, spec, args...))
	return o.Instance(in, name)
}
