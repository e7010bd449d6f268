package reconcile

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Controls reports whether something in the cluster is the object's to write. It is if an earlier object of this
// kind and name made it, too: a restore from a backup changes every UID, and may drop owner references. Marked says
// that the child shows, in some other way, that it was made for this object.
func (p *Pass) Controls(child client.Object, marked bool) bool {
	controller := metav1.GetControllerOf(child)
	if controller == nil {
		return marked
	}
	return controller.APIVersion == p.gvk.GroupVersion().String() && controller.Kind == p.gvk.Kind && controller.Name == p.object.GetName()
}

// Own makes the object the controller of something in the cluster.
func (p *Pass) Own(child client.Object) error {
	// An API server that guards blockOwnerDeletion refuses it for half a minute after a kind has appeared.
	blocks := p.home == cluster.Cluster(p.env.Manager)
	return controllerutil.SetControllerReference(p.object, child, p.home.GetScheme(), controllerutil.WithBlockOwnerDeletion(blocks))
}
