// Package v1alpha1 holds the kinds that only loam has.
//
// +kubebuilder:object:generate=true
// +groupName=loam.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "loam.dev", Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Offering{}, &OfferingList{}, &PolicySet{}, &PolicySetList{}, &Stack{}, &StackList{}, &Team{}, &TeamList{},
		&VariableSet{}, &VariableSetList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
