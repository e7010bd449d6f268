package control

import (
	"io"

	"github.com/loam-iac/loam/internal/model"
)

// The most bytes in what is uploaded.
const (
	MaxArchive         = 100 << 20
	MaxUnpackedArchive = 1 << 30
	MaxState           = 256 << 20
	MaxPlan            = 1 << 30
	MaxLog             = 256 << 20
)

// MaxArchiveEntries is the most files, directories and links in a configuration.
const MaxArchiveEntries = 100_000

// limited fails once a stream goes past a limit.
func limited(r io.Reader, what string, limit int64) io.Reader {
	return &limitedReader{r: r, left: limit, tooLarge: model.TooLarge(what, limit)}
}

type limitedReader struct {
	r        io.Reader
	left     int64
	tooLarge error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.tooLarge
	}
	return n, err
}
