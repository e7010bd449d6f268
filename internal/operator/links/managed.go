package links

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const (
	// ManagedShape is the shape of every Workspace that a Module keeps. Their Modules settle which of them is the owner.
	ManagedShape = "managed by a Module"
	// WorkspaceRole is the role in which a Workspace owns a remote workspace.
	WorkspaceRole = "workspace"
)

// ModuleKind is the kind of the objects that run in a workspace.
var ModuleKind = v1alpha2.GroupVersion.WithKind("Module")

// ManagedByModule reports whether a Workspace is a Module's managedWorkspace.
func ManagedByModule(w *v1alpha2.Workspace) bool {
	controller := metav1.GetControllerOf(w)
	return controller != nil && controller.Kind == ModuleKind.Kind && controller.APIVersion == v1alpha2.GroupVersion.String()
}
