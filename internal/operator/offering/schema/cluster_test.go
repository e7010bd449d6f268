package schema_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/crds"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestMain(m *testing.M) { operatortest.Main(m) }

func TestAPIServerAgreesWithTheChecker(t *testing.T) {
	t.Parallel()
	cluster := operatortest.BareCluster(t)
	kind, other := generate(t, "", database), offering(t, "")
	other.Spec.API.Kind = "Large"
	large := testtools.Must(schema.Generate(other, files(largeModule(80))))(t)
	assert.Contains(t, strings.Join(large.LeftToPlan, "\n"), "allows for a kind")
	require.NoError(t, crds.Apply(t.Context(), cluster.Config, []*apiextensionsv1.CustomResourceDefinition{kind.CRD, large.CRD}))

	kube := testtools.Must(client.New(cluster.Config, client.Options{}))(t)
	create := func(manifest string) error {
		instance := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(manifest), instance))
		instance.SetNamespace("default")
		return kube.Create(t.Context(), instance, client.DryRunAll, client.FieldValidation("Strict"))
	}
	require.NoError(t, create(string(schema.Example(kind))))
	require.NoError(t, create(string(schema.Example(large))))
	ownWords := strings.NewReplacer("it is required", "Required value", "there is no such field", "unknown field")
	for spec, fault := range orders {
		err := create("{apiVersion: platform.example.com/v1, kind: Database, metadata: {name: a}, spec: {" + spec + "}}")
		if field, message, refused := strings.Cut(fault, ": "); refused {
			assert.ErrorContains(t, err, field, spec)
			assert.ErrorContains(t, err, ownWords.Replace(message), spec)
		} else {
			assert.NoError(t, err, spec)
		}
	}
}
