package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
	"github.com/loam-iac/loam/internal/operator/runs"
)

// Rollback returns a cluster to its backup, from any point of a migration.
type Rollback struct {
	*cluster `json:"-"`

	// Workspaces are those to restore, as NAMESPACE/NAME.
	Workspaces []string `json:"workspaces"`
	Steps      []string `json:"steps"`
	Notes      []string `json:"notes"`

	saved *backup
}

// PrepareRollback only reads.
func PrepareRollback(ctx context.Context, config *rest.Config, options Options) (*Rollback, error) {
	c, err := open(ctx, config, options)
	if err != nil {
		return nil, err
	}
	r := &Rollback{cluster: c}
	if r.saved, err = c.readBackup(); err != nil {
		return nil, err
	}
	if r.saved == nil {
		return nil, fmt.Errorf("there is no backup at %s: see --backup", c.Backup)
	}
	version := newVersion
	if c.serves(oldVersion) {
		version = oldVersion
	}
	all, err := c.workspaces(ctx, version)
	if err != nil {
		return nil, err
	}
	present := map[types.UID]bool{}
	for _, w := range all {
		present[w.GetUID()] = true
		known := slices.ContainsFunc(r.saved.workspaces, func(s unstructured.Unstructured) bool { return s.GetUID() == w.GetUID() })
		switch key := client.ObjectKeyFromObject(&w); {
		case w.GetDeletionTimestamp() != nil:
			return nil, fmt.Errorf(
				"nothing was changed: Workspace %s is being deleted, and v1 would destroy its infrastructure; remove its finalizers first", key)
		case !known && !unconverted(&w):
			return nil, fmt.Errorf(
				"nothing was changed: Workspace %s is not in the backup, and v1's CRD cannot hold it; delete it first, with deletionPolicy retain",
				key)
		}
	}
	r.saved.workspaces = slices.DeleteFunc(r.saved.workspaces, func(w unstructured.Unstructured) bool {
		if present[w.GetUID()] {
			r.Workspaces = append(r.Workspaces, client.ObjectKeyFromObject(&w).String())
		} else {
			r.Notes = append(r.Notes, fmt.Sprintf("Workspace %s has been deleted since, and is not made again: v1 would apply it at once.",
				client.ObjectKeyFromObject(&w)))
		}
		return !present[w.GetUID()]
	})
	r.Steps = names(r.steps())
	return r, c.refuseWhileV1Runs(ctx)
}

// steps puts v1's finalizer back before all else, which makes loam's operator let go.
func (r *Rollback) steps() []step {
	return []step{
		{"making the CRD serve both versions", func(ctx context.Context) error { return r.openBridge(ctx, oldVersion) }},
		{"restoring the Workspaces", r.restoreAll},
		{"deleting the Modules, and nothing remote", r.deleteModules},
		{"restoring the CRD", r.restoreCRD},
		{"turning auto-apply back on", r.restoreAutoApply},
		{"deleting the Secrets that the migration made", r.deleteSecrets},
	}
}

// Run carries the rollback out, and may add to Notes.
func (r *Rollback) Run(ctx context.Context) error {
	if err := r.refuseWhileV1Runs(ctx); err != nil {
		return err
	}
	return r.run(ctx, r.steps())
}

func (r *Rollback) restoreAll(ctx context.Context) error {
	for _, saved := range r.saved.workspaces {
		err := r.editWorkspace(ctx, oldVersion, client.ObjectKeyFromObject(&saved), func(w *unstructured.Unstructured) error {
			if w.GetUID() != saved.GetUID() || w.GetDeletionTimestamp() != nil {
				return errors.New("it has been deleted meanwhile")
			}
			annotations := saved.GetAnnotations()
			delete(annotations, convert.AnnotationAutoApply)
			w.Object["spec"] = saved.Object["spec"]
			w.SetLabels(saved.GetLabels())
			w.SetAnnotations(annotations)
			w.SetFinalizers(saved.GetFinalizers())
			if err := r.store(ctx, w); err != nil {
				return err
			}
			w.Object["status"] = saved.Object["status"]
			return r.kube.Status().Update(ctx, w)
		})
		if err == nil {
			err = r.repointDependents(ctx, &saved, oldVersion)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Rollback) deleteModules(ctx context.Context) error {
	for _, saved := range r.saved.workspaces {
		key := client.ObjectKeyFromObject(&saved)
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			var module v1alpha2.Module
			if err := r.kube.Get(ctx, key, &module); err != nil || !migrated(&module) {
				return err
			}
			// Should the operator put its finalizer back, the policy still keeps it from destroying.
			module.Spec.DeletionPolicy, module.Spec.DestroyOnDeletion = v1alpha2.DeletionRetain, false
			controllerutil.RemoveFinalizer(&module, "module.app.terraform.io/finalizer")
			if err := r.kube.Update(ctx, &module); err != nil {
				return err
			}
			return r.kube.Delete(ctx, &module, client.Preconditions{UID: &module.UID})
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Module %s: %w", key, err)
		}
	}
	return nil
}

func (r *Rollback) restoreCRD(ctx context.Context) error {
	all, err := r.workspaces(ctx, oldVersion)
	if err != nil {
		return err
	}
	// Objects that came after the backup may be stored in the other version too.
	for _, w := range all {
		err := r.editWorkspace(ctx, oldVersion, client.ObjectKeyFromObject(&w), func(w *unstructured.Unstructured) error {
			return r.store(ctx, w)
		})
		if err != nil {
			return err
		}
	}
	// A v1alpha2 that was added by hand stays out: stored in that, the objects would lose their fields.
	final, version := r.saved.crd.Spec, r.saved.version
	version.Storage = true
	final.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{version}
	if err := r.closeBridge(ctx, oldVersion, final, r.saved.crd.Labels); err != nil {
		return err
	}
	// Until now a pass of loam's operator that was under way could still write a status.
	return r.restoreAll(ctx)
}

// restoreAutoApply is needed because v1 sets it only when it creates a workspace, and approves nothing.
func (r *Rollback) restoreAutoApply(ctx context.Context) error {
	for _, saved := range r.saved.workspaces {
		id := saved.GetAnnotations()[convert.AnnotationAutoApply]
		if id == "" {
			continue
		}
		if err := r.setAutoApply(ctx, saved.GetNamespace(), id, true); err != nil {
			return err
		}
		remote, err := r.accesses[saved.GetNamespace()].ReadWorkspace(ctx, id)
		if err != nil {
			return err
		}
		if run := remote.CurrentRun; run != nil && !runs.Finished(run.Status) {
			r.Notes = append(r.Notes, fmt.Sprintf("%s of workspace %q is %s, and v1's runs wait behind it.", run.ID, remote.Name, run.Status))
		}
	}
	return nil
}

func (r *Rollback) deleteSecrets(ctx context.Context) error {
	var secrets corev1.SecretList
	if err := r.kube.List(ctx, &secrets, client.HasLabels{LabelMigrated}); err != nil {
		return err
	}
	for _, secret := range secrets.Items {
		if err := r.kube.Delete(ctx, &secret); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
