package jsonfile

import (
	"bufio"
	"errors"
	"io"
	"strconv"
)

// Takers read the long strings that Divert takes out, by the names of their members.
type Takers map[string]func(text io.Reader) error

// Divert passes JSON on, but for the strings in the members that the takers name, within so many brackets. It gives each of those
// to its taker as a stream, and passes an empty string on. That is for base64, which any decoder would otherwise hold whole.
// It checks no syntax: the decoder that reads from it does.
func Divert(source io.Reader, depth int, takers Takers) io.Reader {
	return &diverter{source: bufio.NewReaderSize(source, 32<<10), takers: takers, wanted: depth}
}

type diverter struct {
	source        *bufio.Reader
	takers        Takers
	wanted, depth int
	// name is the start of the last string at the wanted depth, and named whether a colon has followed it.
	name              []byte
	named             bool
	inString, escaped bool
	// taker is set when the next bytes are a string of its.
	taker func(io.Reader) error
}

const longestName = 64

func (d *diverter) Read(p []byte) (int, error) {
	if err := d.runTaker(); err != nil {
		return 0, err
	}
	if _, err := d.source.Peek(1); err != nil {
		return 0, err
	}
	ahead, _ := d.source.Peek(min(len(p), d.source.Buffered()))
	n := 0
	for ; n < len(ahead) && d.taker == nil; n++ {
		d.follow(ahead[n])
	}
	return d.source.Read(p[:n])
}

func (d *diverter) follow(b byte) {
	switch {
	case d.escaped:
		d.escaped = false
	case d.inString:
		d.inString = b != '"'
		d.escaped = b == '\\'
		if d.depth == d.wanted && d.inString && len(d.name) < longestName {
			d.name = append(d.name, b)
		}
	case b == '"':
		if d.named && d.depth == d.wanted {
			d.taker = d.takers[string(d.name)]
		}
		d.inString = true
		d.name = d.name[:0]
	case b == ':' || b == ',':
		d.named = b == ':'
	case b == '{' || b == '[':
		d.named = false
		d.depth++
	case b == '}' || b == ']':
		d.depth--
	}
}

func (d *diverter) runTaker() error {
	if d.taker == nil {
		return nil
	}
	take, text := d.taker, stringReader{d.source}
	d.taker = nil
	if err := take(text); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, text)
	return err
}

// ErrBadText is the error for a diverted string that is not printable ASCII and line breaks, or that does not end.
var ErrBadText = errors.New("a long string has a character or an escape that base64 lacks, or has no end")

// stringReader reads up to a string's closing quote, and leaves that.
type stringReader struct{ source *bufio.Reader }

func (r stringReader) Read(p []byte) (int, error) {
	if _, err := r.source.Peek(1); errors.Is(err, io.EOF) {
		return 0, ErrBadText
	} else if err != nil || len(p) == 0 {
		return 0, err
	}
	ahead, _ := r.source.Peek(min(len(p), r.source.Buffered()))
	n := 0
	for n < len(ahead) && ahead[n] != '"' && ahead[n] != '\\' && ahead[n] >= ' ' && ahead[n] <= '~' {
		n++
	}
	switch {
	case n > 0:
		return r.source.Read(p[:n])
	case ahead[0] == '"':
		return 0, io.EOF
	case ahead[0] == '\\':
		return r.unescape(p)
	}
	return 0, ErrBadText
}

func (r stringReader) unescape(p []byte) (int, error) {
	ahead, _ := r.source.Peek(len(`\u0000`))
	char, _, rest, err := strconv.UnquoteChar(string(ahead), '"')
	used := len(ahead) - len(rest)
	if len(ahead) > 1 && ahead[1] == '/' {
		char, used = '/', 2
	} else if err != nil || char > '~' {
		return 0, ErrBadText
	}
	p[0] = byte(char)
	_, err = r.source.Discard(used)
	return 1, err
}
