package plaintext

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNothingSteersATerminal(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1m\x1b[32mgrün\x1b[0m\r\n\tnext": "grün\n\tnext",
		"\x1b[2J\x1b]0;title\a":                `\x1b[2J\x1b]0;title\a`,
		"destroy\rkeep\b":                      `destroy\rkeep\b`,
		"\u009b2J \u202egnp.exe \u2028":        `\u009b2J \u202egnp.exe \u2028`,
		"\x1b\x1b[0m[2J":                       `\x1b[2J`,
		"\x9b2J":                               "\ufffd2J",
	} {
		assert.Equal(t, want, Clean(text))
		assert.Equal(t, want, Clean(want), "the operator and the plugin both clean")
	}
	assert.Equal(t, `one\ntwo\tthree`, Line("one\ntwo\tthree"))
}
