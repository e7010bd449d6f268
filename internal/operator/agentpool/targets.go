package agentpool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// targeted tells whether a workspace's runs are demand.
func targeted(targets []v1alpha2.TargetWorkspace, workspace *tfe.Workspace) bool {
	return len(targets) == 0 || workspace == nil ||
		slices.ContainsFunc(targets, func(target v1alpha2.TargetWorkspace) bool { return matches(target, workspace) })
}

func matches(target v1alpha2.TargetWorkspace, workspace *tfe.Workspace) bool {
	return target.ID != "" && target.ID == workspace.ID ||
		target.Name != "" && strings.EqualFold(target.Name, workspace.Name) ||
		target.WildcardName != "" && matchesWildcard(strings.ToLower(target.WildcardName), strings.ToLower(workspace.Name))
}

func matchesWildcard(pattern, name string) bool {
	pattern, anyStart := strings.CutPrefix(pattern, "*")
	pattern, anyEnd := strings.CutSuffix(pattern, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(name, pattern)
	case anyStart:
		return strings.HasSuffix(name, pattern)
	case anyEnd:
		return strings.HasPrefix(name, pattern)
	}
	return name == pattern
}

// checkTargets names the targets that match nothing. The pool is Ready all the same: a workspace that uses
// it can only be made once it is.
func (r *reconciler) checkTargets(ctx context.Context) error {
	auto := r.obj.Spec.Autoscaling
	if auto == nil || len(auto.TargetWorkspaces) == 0 {
		meta.RemoveStatusCondition(&r.obj.Status.Conditions, v1alpha2.ConditionTargetsFound)
		return nil
	}
	if !r.audit.Due && reconcile.Holds(r.obj, v1alpha2.ConditionTargetsFound) {
		return nil
	}
	pool, err := r.TFE.AgentPools.ReadWithOptions(ctx, r.pool.ID, &tfe.AgentPoolReadOptions{
		Include: []tfe.AgentPoolIncludeOpt{tfe.AgentPoolWorkspaces},
	})
	if err != nil {
		return err
	}
	var missing []string
	for i, target := range auto.TargetWorkspaces {
		if !slices.ContainsFunc(pool.Workspaces, func(workspace *tfe.Workspace) bool { return matches(target, workspace) }) {
			missing = append(missing,
				fmt.Sprintf("spec.autoscaling.targetWorkspaces[%d] (%s)", i, cmp.Or(target.ID, target.Name, target.WildcardName)))
		}
	}
	if len(missing) > 0 {
		r.SetCondition(v1alpha2.ConditionTargetsFound, false, reconcile.ReasonNotFound,
			strings.Join(missing, ", ")+": no such workspace exists, or it does not use this pool")
	} else {
		r.SetCondition(v1alpha2.ConditionTargetsFound, true, reconcile.ReasonSucceeded, "Every target is a workspace of this pool")
	}
	return nil
}
