package agentpool

import (
	"context"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const (
	busyCost = "1000"
	// pingWindow leaves out the agents that exited long ago, which a pool that scales collects without end.
	pingWindow = time.Hour
)

// protectBusyAgents makes the Pods of busy agents the last to be removed, and returns the number of busy
// agents that are not leaving already. An agent has the name of its Pod.
func (r *reconciler) protectBusyAgents(ctx context.Context) (int32, error) {
	pods := &metav1.PartialObjectMetadataList{}
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err := r.Live.List(ctx, pods, client.InNamespace(r.obj.Namespace), client.MatchingLabels(r.selector())); err != nil {
		return 0, err
	}
	agents, err := tfeclient.AllOf(ctx, r.TFE.Agents.List, r.pool.ID, tfe.AgentListOptions{LastPingSince: r.Now().Add(-pingWindow).UTC()})
	if err != nil {
		return 0, err
	}
	var busy int32
	busyByName := map[string]int32{}
	for _, agent := range agents {
		if agent.Status == "busy" {
			busy++
			busyByName[agent.Name]++
		}
	}
	for _, pod := range pods.Items {
		if !pod.DeletionTimestamp.IsZero() {
			busy -= busyByName[pod.Name]
		} else if err := r.setCost(ctx, &pod, busyByName[pod.Name] > 0); err != nil {
			return 0, err
		}
	}
	return busy, nil
}

func (r *reconciler) setCost(ctx context.Context, pod *metav1.PartialObjectMetadata, busy bool) error {
	if busy == (pod.Annotations[corev1.PodDeletionCost] == busyCost) {
		return nil
	}
	pod.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	before := pod.DeepCopy()
	if busy {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, busyCost)
	} else {
		delete(pod.Annotations, corev1.PodDeletionCost)
	}
	return client.IgnoreNotFound(r.Kube.Patch(ctx, pod, client.MergeFrom(before)))
}
