package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// Migration is what is left to do in a cluster, and after Run, how it went.
type Migration struct {
	*cluster `json:"-"`

	// Objects are the Workspaces that still have v1's spec.
	Objects []*Object   `json:"objects"`
	Secrets []SecretKey `json:"secrets"`
	Steps   []string    `json:"steps"`
	// Notes and Problems are those that concern no single object. Run refuses while there is any problem.
	Notes    []string `json:"notes"`
	Problems []string `json:"problems"`
	Plans    []Plan   `json:"plans"`

	// fresh is true until the migration's first write.
	fresh bool
}

// Object is one Workspace's part in a Migration.
type Object struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// WorkspaceID is empty when v1 never made the remote workspace.
	WorkspaceID string   `json:"workspaceID"`
	Diff        string   `json:"diff"`
	Notes       []string `json:"notes"`
	Problems    []string `json:"problems"`

	stored    *unstructured.Unstructured
	result    *convert.Result
	autoApply bool
}

func (o *Object) problem(format string, args ...any) {
	o.Problems = append(o.Problems, fmt.Sprintf(format, args...))
}

func (o *Object) key() client.ObjectKey {
	return client.ObjectKey{Namespace: o.Namespace, Name: o.Name}
}

// Prepare only reads.
func Prepare(ctx context.Context, config *rest.Config, options Options) (*Migration, error) {
	c, err := open(ctx, config, options)
	if err != nil {
		return nil, err
	}
	m := &Migration{cluster: c, fresh: c.heading() == "" && c.serves(oldVersion)}
	version := oldVersion
	switch {
	case c.heading() == oldVersion:
		return nil, errors.New("a rollback is under way: finish it with --rollback")
	case !c.serves(oldVersion):
		version = newVersion
	}
	saved, err := c.readBackup()
	if err != nil {
		return nil, err
	}
	all, err := c.workspaces(ctx, version)
	if err != nil {
		return nil, err
	}
	if version == newVersion && !slices.ContainsFunc(all, func(w unstructured.Unstructured) bool { return migrated(&w) }) {
		return m, nil
	}
	if saved == nil && !m.fresh {
		m.Notes = append(m.Notes, fmt.Sprintf("The migration has begun, and its backup is not at %s. Only --rollback needs it.", c.Backup))
	}
	for _, w := range all {
		if version == oldVersion && unconverted(&w) {
			o := &Object{Namespace: w.GetNamespace(), Name: w.GetName(), stored: &w}
			if err := m.examine(ctx, o); err != nil {
				o.problem("%s", tfeclient.Describe(err))
			}
			m.Objects = append(m.Objects, o)
		}
	}
	m.findShared()
	if err := c.refuseWhileV1Runs(ctx); err != nil {
		m.Problems = append(m.Problems, err.Error())
	}
	m.Steps = names(m.steps())
	return m, ctx.Err()
}

// Blocked reports whether there is any problem.
func (m *Migration) Blocked() bool {
	return len(m.Problems) > 0 || slices.ContainsFunc(m.Objects, func(o *Object) bool { return len(o.Problems) > 0 })
}

func (m *Migration) examine(ctx context.Context, o *Object) error {
	data, err := o.stored.MarshalJSON()
	if err != nil {
		return err
	}
	old, err := convert.Decode(data)
	if err != nil {
		return err
	}
	if old.DeletionTimestamp != nil {
		o.problem("it is being deleted: let v1 finish, which destroys its infrastructure, or remove the finalizer %s to keep that",
			v1alpha2.FinalizerV1)
	}
	// v1's CRD requires this field, so an object without it has been through a schema that pruned it.
	if _, intact, _ := unstructured.NestedString(o.stored.Object, "spec", "secretsMountPath"); !intact && m.fresh && m.serves(newVersion) {
		return errors.New("it has lost v1's fields in a migration by hand: finish that one, or restore its backup")
	}
	// Without the server there is still a diff to show.
	o.result = convert.Convert(old, m.Options.Options, nil)
	if err := m.consultServer(ctx, o, old); err != nil {
		o.problem("%s", tfeclient.Describe(err))
	}
	if err := o.result.Validate(ctx); err != nil {
		o.problem("%v", err)
	}
	if o.result.Module != nil {
		var other v1alpha2.Module
		if err := m.kube.Get(ctx, o.key(), &other); client.IgnoreNotFound(err) != nil {
			return err
		} else if err == nil && !migrated(&other) {
			o.problem("a Module of its name exists already")
		}
	}
	o.Notes = o.result.Notes
	o.Diff, err = o.result.Diff(old)
	return err
}

// findShared refuses two objects on one remote workspace, such as a-b/c and a/b-c. Each would delete the other's variables.
func (m *Migration) findShared() {
	first := map[string]*Object{}
	for _, o := range m.Objects {
		if other := first[o.WorkspaceID]; other != nil && o.WorkspaceID != "" {
			o.problem("Workspace %s has the same remote workspace, %s", other.key(), o.WorkspaceID)
		}
		first[o.WorkspaceID] = o
	}
}
