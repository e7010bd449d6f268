//go:build bench

package files_test

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/test/testtools"
)

// content writes a file.
type content func(w *os.File) error

// files are what a command finds in its directory.
type files map[string]content

func (f files) write(b *testing.B, dir string) {
	for name, fill := range f {
		require.NoError(b, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		file := testtools.Must(os.Create(filepath.Join(dir, name)))(b)
		require.NoError(b, errors.Join(fill(file), file.Close()))
	}
}

// filled adds many files of one content.
func filled(f files, count int, c content) files {
	for i := range count {
		f[strconv.Itoa(i)] = c
	}
	return f
}

func text(whole string) content { return repeat(whole, "", 0, "") }

// repeat writes a part many times between a start and an end. An @ in it becomes its number.
func repeat(start, part string, times int, end string) content {
	return func(w *os.File) error {
		buffered := bufio.NewWriter(w)
		_, _ = buffered.WriteString(start) // Flush has the error.
		for i := range times {
			_, _ = buffered.WriteString(strings.ReplaceAll(part, "@", strconv.Itoa(i)))
		}
		_, _ = buffered.WriteString(end)
		return buffered.Flush()
	}
}

// sparse is a file of zeros that takes no room.
func sparse(size int64) content {
	return func(w *os.File) error { return w.Truncate(size) }
}

// tarOf repeats an entry. One that has a size ends the archive, since its header alone must be refused.
func tarOf(entry tar.Header, times int) content {
	return func(w *os.File) error {
		zipped := gzip.NewWriter(w)
		entries := tar.NewWriter(zipped)
		for range times {
			if err := entries.WriteHeader(&entry); err != nil {
				return err
			}
		}
		return zipped.Close()
	}
}

// aliases is YAML that doubles 40 times.
func aliases(indent string) string {
	text := indent + "a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("%sa%d: &a%[2]d [*a%d, *a%[3]d]\n", indent, i+1, i)
	}
	return text
}
