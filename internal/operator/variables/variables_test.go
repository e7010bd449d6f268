package variables

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/require"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func TestAnOutputKeepsItsValueAsAnInput(t *testing.T) {
	for _, text := range []string{`123456789012345678901`, `[true,null,"${a} $${b} %{c} \b\f<"]`, `{"for":{"a b":[],"null":{}}}`} {
		var value Value
		require.True(t, value.SetJSON(text))
		source := value.Value
		expression, diagnostics := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
		require.Empty(t, diagnostics, source)
		got, diagnostics := expression.Value(nil)
		require.Empty(t, diagnostics)
		var want ctyjson.SimpleJSONValue
		require.NoError(t, want.UnmarshalJSON([]byte(text)))
		require.True(t, want.RawEquals(got), source)
	}
}

func TestAValueCannotBeGuessedWithoutItsSecret(t *testing.T) {
	value := Value{Name: "password", Value: "hunter2", Sensitive: true, source: "uid-of-the-secret"}
	guess := value
	guess.source = ""
	require.NotEqual(t, value.id(), guess.id())
}
