package hclvalue

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatNestsWithoutBoundIsRefused(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, maxOperators+2) }
	deep := strings.Repeat("[", maxNesting+1)
	for name, text := range map[string]string{
		"brackets.hcl":    "a = " + deep,
		"unclosed.hcl":    "a = " + many("["),
		"sums.hcl":        "a = " + many("1+") + "1",
		"comparisons.hcl": "a = " + many("1<") + "1",
		"indexes.hcl":     "a = b" + many("[c].d"),
		"directives.hcl":  `a = "` + many("%{if b}") + `"`,
		"hidden.json":     `{"a": "${#", "b": ` + deep,
	} {
		assert.ErrorContains(t, CheckFile([]byte(text), name), name+", line 1: a file has at most")
	}
	assert.ErrorContains(t, CheckTemplate([]byte("END_OF_TEMPLATE\n# ${"+deep), "t"), "t, line 2")

	for name, text := range map[string]string{
		"text.hcl":    "# " + deep + "\n" + `a = "` + deep + `"`,
		"indexes.hcl": many("a = b[0]\n"),
		"text.json":   `{"a": "\"` + deep + `"}`,
	} {
		assert.Empty(t, CheckFile([]byte(text), name), name)
	}
}
