package tffile

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// WithSerial streams a state file that differs from another in its serial alone. It reads that one twice.
func WithSerial(open func() io.Reader, serial int64) (io.Reader, error) {
	decoder := jsontext.NewDecoder(open(), asEngines)
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	// A file that has no serial gets one at its start.
	from, to := decoder.InputOffset(), decoder.InputOffset()
	replacement := fmt.Sprintf(`"serial":%d,`, serial)
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		isSerial, afterName := name.String() == "serial", decoder.InputOffset()
		if err := decoder.SkipValue(); err != nil {
			return nil, err
		}
		if isSerial {
			from, to = afterName, decoder.InputOffset()
			replacement = ": " + strconv.FormatInt(serial, 10)
		}
	}
	original := open()
	return io.MultiReader(io.LimitReader(original, from), strings.NewReader(replacement), &skipper{original, to - from}), nil
}

// skipper reads on from some bytes further.
type skipper struct {
	source io.Reader
	gap    int64
}

func (s *skipper) Read(p []byte) (int, error) {
	skipped, err := io.CopyN(io.Discard, s.source, s.gap)
	if s.gap -= skipped; err != nil {
		return 0, err
	}
	return s.source.Read(p)
}
