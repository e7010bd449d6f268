package tffile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestScanStateTellsABadFileFromAFailedRead(t *testing.T) {
	ignore := func(*Resource) error { return nil }
	for text, want := range map[string]string{
		``:                                "not valid JSON",
		`{"version":4,"resources":[{"mo`:  "not valid JSON",
		`{"version":4} {}`:                "not valid JSON at byte 15",
		`{"version":4,"resources":{}}`:    "not in the shape",
		`{"version":4,"resources":["x"]}`: "not in the shape",
		`{"resources":null}`:              `no "version"`,
	} {
		_, err := ScanState(strings.NewReader(text), ignore)
		require.ErrorAs(t, err, new(NotStateError), text)
		require.ErrorContains(t, err, want, text)
	}
	_, err := ScanState(io.MultiReader(strings.NewReader(`{"version":4}`), iotest.ErrReader(io.ErrUnexpectedEOF)), ignore)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.NotErrorAs(t, err, new(NotStateError))

	const encrypted = `{"serial":3,"encrypted_data":"c2VjcmV0","encryption_version":"v0"}` + "\n"
	file, err := ScanState(strings.NewReader(encrypted), ignore)
	require.NoError(t, err)
	require.True(t, file.Opaque())
	require.Equal(t, Checksum([]byte(encrypted)), file.MD5)
	require.EqualValues(t, len(encrypted), file.Size)
}

func TestWithSerialChangesNoOtherByte(t *testing.T) {
	for before, after := range map[string]string{
		"{\n \"serial\": 7,\n \"a\": 1.50}\n":       "{\n \"serial\": 100,\n \"a\": 1.50}\n",
		`{"outputs":{"serial":1},"serial" :123456}`: `{"outputs":{"serial":1},"serial": 100}`,
		`{"version":4}`: `{"serial":100,"version":4}`,
	} {
		changed, err := WithSerial(func() io.Reader { return strings.NewReader(before) }, 100)
		require.NoError(t, err)
		text, err := io.ReadAll(changed)
		require.NoError(t, err)
		require.Equal(t, after, string(text))
	}
}
