package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/internal/operator/offering/schema"
)

func TestExpandFillsInEveryString(t *testing.T) {
	place := schema.Place{Name: "orders", Namespace: "web", ID: "1a2b", Labels: map[string]string{"example.com/team": `"$(id)`}}
	expand := func(raw string) (string, error) {
		expanded, err := schema.Expand(map[string]apiextensionsv1.JSON{"v": {Raw: []byte(raw)}}, place)
		return string(expanded["v"].Raw), err
	}
	for raw, want := range map[string]string{
		`"$(namespace)-$(name)"`:                      `"web-orders"`,
		`{"$(id)":[9007199254740993,"\"\u0024(id)"]}`: `{"1a2b":[9007199254740993,"\"1a2b"]}`,
		`"$(labels.example.com/team)"`:                `"\"$(id)"`,
		`"$$(date) $5 $$ ${a}"`:                       `"$(date) $5 $$ ${a}"`,
		``:                                            `null`,
	} {
		got, err := expand(raw)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := expand(`["$(labels.tier)"]`)
	assert.EqualError(t, err, "the fixed input v: the namespace web has no label tier")
	_, err = expand(`"$(name"`)
	assert.ErrorContains(t, err, "write $$(")
}
