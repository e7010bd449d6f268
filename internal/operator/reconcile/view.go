package reconcile

import (
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// View returns a pass that needs no manager, for resolving an object's inputs outside the operator. It reads live and
// awaits nothing. It has no client of the server, and cannot save a status or record an event.
func View(kube client.Client, others dynamic.Interface, obj Object) *Pass {
	return &Pass{Namespace: obj.GetNamespace(), progress: &progress{
		Kube: kube, Live: kube, Dynamic: others, Org: obj.Connection().Organization, object: obj, viewing: true,
	}}
}

// Viewing reports whether View has made the pass.
func (p *Pass) Viewing() bool { return p.viewing }
