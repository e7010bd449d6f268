// Package v1alpha2 is the API of the HCP Terraform Operator. Every field of that operator keeps its
// meaning here, and what loam adds is optional.
//
// +kubebuilder:object:generate=true
// +groupName=app.terraform.io
package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "app.terraform.io", Version: "v1alpha2"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&AgentPool{}, &AgentPoolList{},
		&AgentToken{}, &AgentTokenList{},
		&Module{}, &ModuleList{},
		&Project{}, &ProjectList{},
		&RunsCollector{}, &RunsCollectorList{},
		&Workspace{}, &WorkspaceList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
