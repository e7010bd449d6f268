package reconcile

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// leaveToV1 is the whole pass over an object that has the v1 operator's finalizer: it only says why.
func (f *frame[T]) leaveToV1(ctx context.Context, p *Pass, obj T) (ctrl.Result, error) {
	why := Stall(ReasonNotMigrated, `The finalizer %s shows that the v1 operator may still manage this object, so nothing is done to it. `+
		`Stop that operator and run "loam migrate", or remove the finalizer if the object was converted by hand`, v1alpha2.FinalizerV1)
	if obj.Connection().Token.SecretKeyRef.Name == "" {
		// Any write, even of a status, stores only the fields that this version's schema lets through.
		// Every v1 spec has secretsMountPath.

		whole := &unstructured.Unstructured{}
		whole.SetGroupVersionKind(p.gvk)
		if err := p.Live.Get(ctx, client.ObjectKeyFromObject(obj), whole); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if _, intact, _ := unstructured.NestedString(whole.Object, "spec", "secretsMountPath"); !intact {
			p.Warn(ReasonNotMigrated, "%v", why)
			return ctrl.Result{RequeueAfter: f.options.SyncPeriod}, nil
		}
	}
	return f.conclude(ctx, p, obj, why)
}
