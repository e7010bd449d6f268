package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	v1Program = "terraform-k8s"
	// v1Lock names the Lease, or in older releases the ConfigMap, of v1's leader election.
	v1Lock = "4ebc9a03.terraform.io"
)

// refuseWhileV1Runs fails on any sign of the v1 operator. It would undo the changes, and destroy what it finds deleted.
func (c *cluster) refuseWhileV1Runs(ctx context.Context) error {
	var (
		deployments appsv1.DeploymentList
		pods        corev1.PodList
		leases      coordinationv1.LeaseList
		locks       corev1.ConfigMapList
	)
	named := client.MatchingFields{"metadata.name": v1Lock}
	for _, err := range []error{
		c.kube.List(ctx, &deployments), c.kube.List(ctx, &pods), c.kube.List(ctx, &leases, named), c.kube.List(ctx, &locks, named),
	} {
		if err != nil {
			return fmt.Errorf("looking for the v1 operator: %w", err)
		}
	}
	const runs = "the v1 operator still runs"
	for _, d := range deployments.Items {
		if ptr.Deref(d.Spec.Replicas, 1) > 0 && slices.ContainsFunc(d.Spec.Template.Spec.Containers, isV1) {
			return fmt.Errorf("%s; stop it with: kubectl scale deployment %s --namespace %s --replicas 0", runs, d.Name, d.Namespace)
		}
	}
	for _, p := range pods.Items {
		if p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed && slices.ContainsFunc(p.Spec.Containers, isV1) {
			return fmt.Errorf("%s, in Pod %s/%s; wait until that has gone", runs, p.Namespace, p.Name)
		}
	}
	records := map[string]*resourcelock.LeaderElectionRecord{}
	for _, lease := range leases.Items {
		records["Lease "+lease.Namespace] = resourcelock.LeaseSpecToLeaderElectionRecord(&lease.Spec)
	}
	for _, lock := range locks.Items {
		var record resourcelock.LeaderElectionRecord
		if json.Unmarshal([]byte(lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]), &record) == nil {
			records["ConfigMap "+lock.Namespace] = &record
		}
	}
	for place, r := range records {
		if r.HolderIdentity != "" && time.Since(r.RenewTime.Time) < time.Duration(r.LeaseDurationSeconds)*time.Second {
			return fmt.Errorf("%s: %q holds %s/%s. If it has just stopped, that ends within %d seconds",
				runs, r.HolderIdentity, place, v1Lock, r.LeaseDurationSeconds)
		}
	}
	return nil
}

func isV1(container corev1.Container) bool {
	image, _, _ := strings.Cut(container.Image, "@")
	image, _, _ = strings.Cut(path.Base(image), ":")
	return image == v1Program || (len(container.Command) > 0 && path.Base(container.Command[0]) == v1Program)
}
