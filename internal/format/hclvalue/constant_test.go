package hclvalue

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAComputedValueIsTheSameAsItsLiteral(t *testing.T) {
	for computed, literal := range map[string]string{
		`[for i in [1, 2] : { n = i * 0.5, s = "a${i}", z = null, e = [] }]`: `[{ n = 0.5, s = "a1", z = null, e = [] }, ` +
			`{ n = 1, s = "a2", z = null, e = [] }]`,
		`true ? null : null`: `null`,
		`1 - 3`:              `-2`,
	} {
		got, err := ParseConstant(computed)
		require.NoError(t, err)
		want, err := ParseConstant(literal)
		require.NoError(t, err)
		require.True(t, want.RawEquals(got), "%#v", got)
	}
}

func TestAValueThatGrowsWithoutBoundIsStopped(t *testing.T) {
	doubling := strings.Repeat(`[for s in `, 40) + `["text"]` + strings.Repeat(` : "${s}${s}"]`, 40)
	_, err := ParseConstant(doubling)
	require.ErrorContains(t, err, "its evaluation was stopped at the limit of")

	for _, text := range []string{doubling, `1e99999999`, `-"1e99999999"`, `"${1e300 * 1e300} "`, `"%{for a in [1]}a%{endfor}"`} {
		expression, _ := parseExpression(text)
		_, diags := Literal(expression)
		require.ErrorContains(t, diags, "Not a literal", text)
	}
}
