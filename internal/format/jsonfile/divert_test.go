package jsonfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestDivertTakesOnlyTheNamedStringsAtItsDepth(t *testing.T) {
	const others = `"x":"state","y":"\"state\":{","z":{"state":"deeper"},"n":["state",":"]`
	for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
		var taken []string
		take := func(text io.Reader) error {
			all, err := io.ReadAll(text)
			taken = append(taken, string(all))
			return err
		}
		source := strings.NewReader(`{"state":"higher","a":{` + others + `,"state" : "a\/b\u002bc\n","skipped":"long","state":null}}`)
		rest, err := io.ReadAll(split(Divert(split(source), 2, Takers{"state": take, "skipped": func(io.Reader) error { return nil }})))
		require.NoError(t, err)
		require.Equal(t, []string{"a/b+c\n"}, taken)
		require.Equal(t, `{"state":"higher","a":{`+others+`,"state" : "","skipped":"","state":null}}`, string(rest))
	}
}

func TestDivertRefusesWhatCannotBeBase64(t *testing.T) {
	for _, text := range []string{`{"a":"cut`, `{"a":"\u00e9"}`, `{"a":"\q"}`, `{"a":"\`, "{\"a\":\"\n\"}"} {
		_, err := io.ReadAll(Divert(strings.NewReader(text), 1, Takers{"a": func(io.Reader) error { return nil }}))
		require.ErrorIs(t, err, ErrBadText, text)
	}
}
