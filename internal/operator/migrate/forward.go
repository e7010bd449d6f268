package migrate

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
)

// steps keeps v1's finalizer on until the very end, which holds loam's operator off while the CRD validates nothing.
func (m *Migration) steps() []step {
	var steps []step
	if m.fresh {
		steps = append(steps, step{"writing the backup to " + m.Backup, m.writeBackup})
	}
	if m.fresh || m.heading() != "" {
		steps = append(steps,
			step{"making the CRD serve both versions", func(ctx context.Context) error { return m.openBridge(ctx, newVersion) }},
			step{"installing loam's other CRDs", m.installCRDs},
			step{"writing the Secrets", m.writeSecrets},
			step{"converting the Workspaces", m.convertAll},
			step{"dropping v1alpha1 from the CRD", m.finishCRD},
		)
	}
	return append(steps, step{"swapping the finalizers", m.swapFinalizers}, step{"planning each workspace", m.planAll})
}

// Run carries the migration out, and fills in Plans.
func (m *Migration) Run(ctx context.Context) error {
	if m.Blocked() {
		return errors.New("nothing was changed: put the problems above right, and run the command again")
	}
	// A person may have taken long to answer.
	if err := m.refuseWhileV1Runs(ctx); err != nil {
		return err
	}
	return m.run(ctx, m.steps())
}

func (m *Migration) writeBackup(context.Context) error {
	b := backup{crd: *m.crd.DeepCopy()}
	for _, o := range m.Objects {
		w := o.stored.DeepCopy()
		if o.autoApply {
			w.SetAnnotations(labels.Merge(labels.Set{convert.AnnotationAutoApply: o.WorkspaceID}, w.GetAnnotations()))
		}
		b.workspaces = append(b.workspaces, *w)
	}
	return b.write(m.Backup)
}

func (m *Migration) installCRDs(ctx context.Context) error {
	_, others, err := loamCRDs()
	if err != nil {
		return err
	}
	return crds.Apply(ctx, m.config, slices.DeleteFunc(others, func(want *apiextensionsv1.CustomResourceDefinition) bool {
		// An API server takes seconds over the large ones, even when nothing changes.
		var have apiextensionsv1.CustomResourceDefinition
		return m.kube.Get(ctx, client.ObjectKeyFromObject(want), &have) == nil &&
			apihelpers.IsCRDConditionTrue(&have, apiextensionsv1.Established) && reflect.DeepEqual(want.Spec.Versions, have.Spec.Versions)
	}))
}

func (m *Migration) convertAll(ctx context.Context) error {
	for _, o := range m.Objects {
		if err := m.convert(ctx, o); err != nil {
			return err
		}
		fmt.Fprintf(m.Progress, "  %s\n", o.key())
	}
	return nil
}

// convert writes the spec last, since all else is made from v1's.
func (m *Migration) convert(ctx context.Context, o *Object) error {
	// The operator would do this too, but a Module must never be able to run before it has.
	if o.autoApply {
		if err := m.setAutoApply(ctx, o.Namespace, o.WorkspaceID, false); err != nil {
			return err
		}
	}
	if o.result.Module != nil {
		module := o.result.Module.DeepCopy()
		_, err := controllerutil.CreateOrUpdate(ctx, m.kube, module, func() error {
			markMigrated(module)
			module.Spec = o.result.Module.Spec
			return nil
		})
		if err != nil {
			return fmt.Errorf("writing Module %s: %w", o.key(), err)
		}
	}
	if err := m.repointDependents(ctx, o.stored, newVersion); err != nil {
		return err
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&o.result.Workspace.Spec)
	if err != nil {
		return err
	}
	return m.editWorkspace(ctx, newVersion, o.key(), func(w *unstructured.Unstructured) error {
		if w.GetUID() != o.stored.GetUID() || !reflect.DeepEqual(w.Object["spec"], o.stored.Object["spec"]) {
			return errors.New("it has changed since it was read")
		}
		w.Object["status"] = map[string]any{"workspaceID": o.WorkspaceID}
		if err := m.kube.Status().Update(ctx, w); err != nil {
			return err
		}
		w.Object["spec"] = spec
		w.SetAnnotations(o.result.Workspace.Annotations)
		controllerutil.AddFinalizer(w, v1alpha2.FinalizerV1)
		markMigrated(w)
		return m.store(ctx, w)
	})
}

func (c *cluster) setAutoApply(ctx context.Context, namespace, id string, value bool) error {
	a, err := c.access(ctx, namespace)
	if err == nil {
		_, err = a.Workspaces.UpdateByID(ctx, id, tfe.WorkspaceUpdateOptions{AutoApply: &value})
	}
	if err != nil {
		return fmt.Errorf("setting auto-apply of %s: %w", id, err)
	}
	return nil
}

func (m *Migration) finishCRD(ctx context.Context) error {
	all, err := m.workspaces(ctx, newVersion)
	if err != nil {
		return err
	}
	for _, w := range all {
		if unconverted(&w) {
			return fmt.Errorf("something has written Workspace %s in v1's form: stop whatever applies the old manifests",
				client.ObjectKeyFromObject(&w))
		}
	}
	final, _, err := loamCRDs()
	if err != nil {
		return err
	}
	return m.closeBridge(ctx, newVersion, final.Spec, labels.Merge(m.crd.Labels, final.Labels))
}

func (m *Migration) migratedWorkspaces(ctx context.Context) ([]v1alpha2.Workspace, error) {
	var list v1alpha2.WorkspaceList
	err := m.kube.List(ctx, &list, client.HasLabels{LabelMigrated})
	return list.Items, err
}

func (m *Migration) swapFinalizers(ctx context.Context) error {
	all, err := m.migratedWorkspaces(ctx)
	if err != nil {
		return err
	}
	for _, w := range all {
		if !controllerutil.ContainsFinalizer(&w, v1alpha2.FinalizerV1) {
			continue
		}
		err := m.editWorkspace(ctx, newVersion, client.ObjectKeyFromObject(&w), func(w *unstructured.Unstructured) error {
			controllerutil.RemoveFinalizer(w, v1alpha2.FinalizerV1)
			if w.GetDeletionTimestamp() == nil {
				controllerutil.AddFinalizer(w, convert.Finalizer)
			}
			return m.store(ctx, w)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
