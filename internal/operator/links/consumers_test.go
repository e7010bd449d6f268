package links

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func TestARingOfModulesIsDeletedOnlyAsAWhole(t *testing.T) {
	module := func(name, takes string, deleted bool) node {
		m := &v1alpha2.Module{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
		m.Spec.Variables = []v1alpha2.ModuleVariable{{ValueFrom: &v1alpha2.ValueFrom{ModuleOutputRef: &v1alpha2.ModuleOutputRef{Name: takes}}}}
		if deleted {
			m.DeletionTimestamp = new(metav1.Now())
		}
		return nodeOf(m)
	}
	a, b := module("a", "c", true), module("b", "a", true)
	require.Equal(t, []node{b}, blockers(a, []node{a, b, module("c", "b", false)}))
	require.Equal(t, []node{b}, blockers(a, []node{a, b, module("c", "elsewhere", true)}))
	require.Empty(t, blockers(a, []node{a, b, module("c", "b", true)}))
}
