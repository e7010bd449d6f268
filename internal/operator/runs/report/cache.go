package report

import (
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
)

// Uncache is a cache's transform that drops reports and managed fields. A pass reads its own object from the API server,
// so the operator's memory need not grow with the size of plans.
func Uncache(item any) (any, error) {
	var runs []*v1alpha2.RunStatus
	switch obj := item.(type) {
	case *v1alpha2.Module:
		runs = append(runs, obj.Status.Run)
	case *v1alpha2.Workspace:
		runs = append(runs, obj.Status.Run, obj.Status.OwnRun)
		if obj.Status.Plan != nil {
			obj.Status.Plan.Report = nil
		}
	case *v1alpha1.Stack:
		for i := range obj.Status.Deployments {
			obj.Status.Deployments[i].Report = nil
		}
	}
	for _, run := range runs {
		if run != nil {
			run.Report = nil
		}
	}
	return cache.TransformStripManagedFields()(item)
}
