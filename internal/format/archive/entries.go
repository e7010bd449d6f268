package archive

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
)

// Limits bound what an archive may expand to.
type Limits struct {
	Bytes   int64
	Entries int
}

// Uploads are the limits of a configuration that the server takes, from a client or from a commit.
var Uploads = Limits{Bytes: 1 << 30, Entries: 100_000}

// Times returns limits that leave more room.
func (l Limits) Times(n int) Limits { return Limits{Bytes: l.Bytes * int64(n), Entries: l.Entries * n} }

// ErrTooLarge means that an archive expands past Limits.Bytes.
var ErrTooLarge = errors.New("the archive is too large")

// Check reads a gzipped tar to its end, and refuses the entries that Untar would. It writes nothing.
// Its digest is the same for two archives from which Untar makes the same files, whatever their times, owners and compression.
func Check(r io.Reader, limits Limits) (digest []byte, err error) {
	b, sum, buffer := &budget{limits: limits}, sha256.New(), make([]byte, 32<<10)
	err = readTar(r, limits, func(e entry, content io.Reader) error {
		if err := b.admit(e); err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %o %q %d\n", e.name, e.mode, e.target, e.size)
		if _, err := io.CopyBuffer(sum, content, buffer); err != nil {
			return notWhole(err)
		}
		return nil
	})
	return sum.Sum(nil), err
}

type entry struct {
	name   string
	mode   fs.FileMode
	size   int64
	target string
}

// headerRoom is what a tar may spend on each entry beside its content.
const headerRoom = 4 << 10

func readTar(r io.Reader, limits Limits, visit func(entry, io.Reader) error) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return notWhole(err)
	}
	// Headers and padding belong to no entry, and are bounded here.
	stream := &io.LimitedReader{R: unzipped, N: limits.Bytes + int64(limits.Entries)*headerRoom + 1<<20}
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		ended := errors.Is(err, io.EOF)
		if ended {
			// The checksum of a gzip stream is verified only at its end.
			_, err = io.Copy(io.Discard, stream)
		}
		switch {
		case stream.N == 0:
			return fmt.Errorf("%w: it expands to more than %d bytes", ErrTooLarge, limits.Bytes)
		case err != nil:
			return notWhole(err)
		case ended:
			return nil
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		mode := header.FileInfo().Mode()
		if header.Typeflag == tar.TypeLink {
			mode |= fs.ModeIrregular
		}
		if err := visit(entry{header.Name, mode, header.Size, header.Linkname}, entries); err != nil {
			return err
		}
	}
}

func notWhole(err error) error { return fmt.Errorf("not a whole gzipped tar archive: %w", err) }

// budget holds the rules for an archive's entries.
type budget struct {
	limits, used Limits
	// seen has the hashes of the paths so far, as the paths themselves could fill the memory.
	seen map[uint64]bool
}

// maxName is the longest path that Linux takes.
const maxName = 4096

var seed = maphash.MakeSeed()

// count takes for entries too the directories that only an entry's name implies.
func (b *budget) count(e entry) {
	if b.seen == nil {
		b.seen = map[uint64]bool{}
	}
	name := filepath.Clean(e.name)
	b.seen[maphash.String(seed, name)] = true
	b.used.Entries++
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		dir := maphash.String(seed, name[:end])
		if b.seen[dir] {
			return
		}
		b.seen[dir] = true
		b.used.Entries++
	}
}

func (b *budget) admit(e entry) error {
	if max(len(e.name), len(e.target)) > maxName {
		return fmt.Errorf("archive entry %.200q has a path of more than %d bytes", e.name, maxName)
	}
	if b.count(e); b.used.Entries > b.limits.Entries {
		return fmt.Errorf("the archive has more than %d entries", b.limits.Entries)
	}
	if e.size < 0 || e.size > b.limits.Bytes-b.used.Bytes {
		return fmt.Errorf("%w: it expands to more than %d bytes at entry %.200q", ErrTooLarge, b.limits.Bytes, e.name)
	}
	b.used.Bytes += e.size
	switch kind := e.mode.Type(); {
	case !filepath.IsLocal(filepath.Clean(e.name)):
		return fmt.Errorf("archive entry %.200q leaves the directory", e.name)
	case kind == fs.ModeSymlink && !staysInside(filepath.Clean(e.name), e.target):
		return fmt.Errorf("archive entry %.200q links to %.200q, outside the directory", e.name, e.target)
	case kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink:
		return fmt.Errorf("archive entry %.200q is a hard link or a special file; only files, directories and symbolic links are allowed",
			e.name)
	}
	return nil
}

func staysInside(link, target string) bool {
	return target != "" && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
}
