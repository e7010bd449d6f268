package session

import (
	"bytes"
	"io"

	"github.com/loam-iac/loam/internal/server/model"
)

// The most bytes in what is uploaded.
const (
	MaxArchive = 100 << 20
	MaxState   = 256 << 20
	MaxPlan    = 1 << 30
	MaxLog     = 256 << 20
)

// Upload is a stream on its way to the server.
type Upload struct {
	io.Reader
	// Size is the length that its sender announced, if it did.
	Size int64
}

// Within fails once the stream goes past a limit, and at once if it was announced to.
func (u Upload) Within(what string, limit int64) io.Reader {
	limited := &limitedReader{r: u.Reader, left: limit, tooLarge: model.TooLarge(what, limit)}
	if u.Size > limit {
		limited.left = -1
	}
	return limited
}

// ReadAll returns a stream of at most limit bytes. Unlike io.ReadAll, it holds what it refuses only once.
func (u Upload) ReadAll(what string, limit int64) ([]byte, error) {
	var parts [][]byte
	var buffer bytes.Buffer
	for limited := u.Within(what, limit); ; buffer.Reset() {
		if size, err := buffer.ReadFrom(io.LimitReader(limited, 1<<20)); err != nil {
			return nil, err
		} else if size == 0 {
			return bytes.Join(parts, nil), nil
		}
		parts = append(parts, bytes.Clone(buffer.Bytes()))
	}
}

type limitedReader struct {
	r        io.Reader
	left     int64
	tooLarge error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, l.tooLarge
	}
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.tooLarge
	}
	return n, err
}
