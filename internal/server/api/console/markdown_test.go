package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadmeRunsNothingAndFetchesNothing(t *testing.T) {
	for readme, want := range map[string]string{
		"\ufeff# Network":                          "<h1>Network</h1>",
		"[docs](https://example.com)":              `<p><a href="https://example.com">docs</a></p>`,
		"[the *example*](examples/main.tf)":        "<p>the <em>example</em></p>",
		"[click](javascript:alert(1))":             "<p>click</p>",
		"<javascript:alert(1)>":                    "<p>javascript:alert(1)</p>",
		"![a badge](https://example.com/seen.png)": "<p>a badge</p>",
		"<script>alert(1)</script>":                "<!-- raw HTML omitted -->",
	} {
		page, err := renderMarkdown(readme)
		require.NoError(t, err)
		require.Equal(t, want, strings.TrimSpace(string(page)), readme)
	}
}
