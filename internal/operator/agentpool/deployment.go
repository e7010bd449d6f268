package agentpool

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const (
	// annotationSynced is a digest of the wanted Pod template together with the stored one. They cannot be
	// compared, as the API server fills in defaults, but a change to either shows in it.
	annotationSynced = "loam.dev/template-digest"
	// annotationRestart is what "kubectl rollout restart" sets. Removing it would roll the Pods once more.
	annotationRestart = "kubectl.kubernetes.io/restartedAt"
)

// The name is cut as for a label, which leaves room for what ReplicaSets and Pods add to it.
func (r *reconciler) deploymentName() string { return "agents-of-" + v1alpha2.LabelValue(r.obj.Name) }

// readDeployment sets r.deployment if the object has one.
func (r *reconciler) readDeployment(ctx context.Context) error {
	var found appsv1.Deployment
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: r.obj.Namespace, Name: r.deploymentName()}, &found); err != nil {
		return client.IgnoreNotFound(err)
	}
	if r.Controls(&found, found.Annotations[keyPoolID] == r.pool.ID) {
		r.deployment = &found
	} else if r.obj.Spec.AgentDeployment != nil {
		return reconcile.Stall(reconcile.ReasonNotOwned, "Deployment %q exists and does not belong to this object, so it is left as it is",
			found.Name)
	}
	return nil
}

func (r *reconciler) syncDeployment(ctx context.Context) error {
	if err := r.readDeployment(ctx); err != nil {
		return err
	}
	if r.obj.Spec.AgentDeployment == nil {
		return r.removeDeployment(ctx)
	}
	plain, err := r.podTemplate()
	if err != nil {
		return err
	}
	if err := r.syncCA(ctx); err != nil {
		return err
	}
	if r.deployment == nil {
		err = r.createDeployment(ctx, r.withCA(plain))
	}
	if err == nil {
		err = r.updateDeployment(ctx, plain)
	}
	if apierrors.IsInvalid(err) {
		return reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.agentDeployment: %v", err)
	}
	if err == nil {
		r.obj.Status.AgentDeploymentName = r.deployment.Name
	}
	return err
}

func (r *reconciler) createDeployment(ctx context.Context, template corev1.PodTemplateSpec) error {
	r.deployment = &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.obj.Namespace, Name: r.deploymentName()},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(r.policy().min),
			Selector: &metav1.LabelSelector{MatchLabels: r.selector()},
			Template: template,
			// An agent more than the replicas could exceed the organization's limit.
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0))},
			},
		},
	}
	if err := r.Own(r.deployment); err != nil {
		return err
	}
	if err := r.Kube.Create(ctx, r.deployment); err != nil {
		return err
	}
	r.Event("DeploymentCreated", "Created Deployment %q", r.deployment.Name)
	return nil
}

func (r *reconciler) updateDeployment(ctx context.Context, plain corev1.PodTemplateSpec) error {
	wanted, next := r.withCA(plain), r.deployment.DeepCopy()
	if synced := next.Annotations[annotationSynced]; synced != digest(wanted, next.Spec.Template) {
		// Pods that the HCP Terraform Operator made lack the CA. If that is all, it waits for their next roll.
		takenOver := false
		if synced == "" {
			defaulted, err := r.withDefaults(ctx, plain)
			if err != nil {
				return err
			}
			takenOver = sameButForEnvOrder(defaulted, next.Spec.Template)
		}
		if !takenOver {
			var err error
			if next.Spec.Template, err = r.withDefaults(ctx, wanted); err != nil {
				return err
			}
		}
	}
	next.Annotations = labels.Merge(next.Annotations, labels.Set{
		keyPoolName: r.obj.Name, keyPoolID: r.pool.ID, annotationSynced: digest(wanted, next.Spec.Template),
	})
	if err := r.Own(next); err != nil {
		return err
	}
	rolls := !equality.Semantic.DeepEqual(next.Spec.Template, r.deployment.Spec.Template)
	if rolls || next.Status.UpdatedReplicas < next.Status.Replicas {
		// A rolling update, too, replaces the cheapest Pods first. Without the costs it is still safe, since
		// a busy agent drains, and a roll that is stuck must not keep the pool from scaling.
		if _, err := r.protectBusyAgents(ctx); err != nil {
			r.Warn("BusyAgentsUnknown", "The update may replace busy agents before idle ones: %s", tfeclient.Describe(err))
		}
	}
	if equality.Semantic.DeepEqual(next, r.deployment) {
		return nil
	}
	if err := r.Kube.Patch(ctx, next, client.MergeFrom(r.deployment)); err != nil {
		return err
	}
	if r.deployment = next; rolls {
		r.Event("DeploymentUpdated", "Updated the Pods of Deployment %q; busy agents finish their jobs first", next.Name)
	}
	return nil
}

// withDefaults returns the template as the API server would store it.
func (r *reconciler) withDefaults(ctx context.Context, template corev1.PodTemplateSpec) (corev1.PodTemplateSpec, error) {
	trial := r.deployment.DeepCopy()
	trial.Spec.Template = *template.DeepCopy()
	if at, ok := r.deployment.Spec.Template.Annotations[annotationRestart]; ok {
		metav1.SetMetaDataAnnotation(&trial.Spec.Template.ObjectMeta, annotationRestart, at)
	}
	err := r.Kube.Patch(ctx, trial, client.MergeFrom(r.deployment), client.DryRunAll)
	return trial.Spec.Template, err
}

func sameButForEnvOrder(a, b corev1.PodTemplateSpec) bool {
	sorted := func(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		for _, c := range template.Spec.Containers {
			slices.SortStableFunc(c.Env, func(x, y corev1.EnvVar) int { return strings.Compare(x.Name, y.Name) })
		}
		return template
	}
	return equality.Semantic.DeepEqual(sorted(a.DeepCopy()), sorted(b.DeepCopy()))
}

func (r *reconciler) removeDeployment(ctx context.Context) error {
	if r.deployment != nil {
		if err := client.IgnoreNotFound(r.Kube.Delete(ctx, r.deployment)); err != nil {
			return err
		}
		r.Event("DeploymentDeleted", "Deleted Deployment %q; busy agents finish their jobs first", r.deployment.Name)
	}
	r.deployment, r.obj.Status.AgentDeploymentName = nil, ""
	return nil
}

// syncCA copies the operator's CA to where the Pods can mount it.
func (r *reconciler) syncCA(ctx context.Context) error {
	if len(r.ca) == 0 {
		return nil
	}
	configMap, err := r.ConfigMap(ctx, r.caName())
	switch {
	case err != nil:
		return err
	case configMap == nil:
		configMap = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.obj.Namespace, Name: r.caName()}}
	case !r.Controls(configMap, configMap.Data[caKey] == string(r.ca)):
		return reconcile.Stall(reconcile.ReasonNotOwned,
			"ConfigMap %q exists and does not belong to this object, so the CA is not written to it", r.caName())
	case configMap.Data[caKey] == string(r.ca) && metav1.IsControlledBy(configMap, r.obj):
		return nil
	}
	configMap.Data = map[string]string{caKey: string(r.ca)}
	if err := r.Own(configMap); err != nil {
		return err
	}
	if err := r.Write(ctx, configMap); err != nil {
		return fmt.Errorf("writing ConfigMap %q: %w", r.caName(), err)
	}
	return nil
}

func digest[T any](values ...T) string {
	text, _ := json.Marshal(values) // Only API types and bytes are given.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}
