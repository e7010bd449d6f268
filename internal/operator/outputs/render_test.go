package outputs

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func TestRender(t *testing.T) {
	got, err := render([]tfeclient.Output{
		{Name: "text", Value: []byte(`" a\n\"b\" "`)},
		{Name: "empty", Value: []byte(`""`)},
		{Name: "yes", Value: []byte(`true`)},
		{Name: "big", Value: []byte(`12345678901234567890123`)},
		{Name: "map", Value: []byte(`{"b": [1, 2.5], "a": null}`)},
		{Name: "nothing", Value: []byte(`null`)},
		{Name: "key", Value: []byte(`"s"`), Sensitive: true},
	})
	require.NoError(t, err)
	require.Equal(t, rendered{
		plain: map[string]string{
			"text": " a\n\"b\" ", "empty": "", "yes": "true", "big": "12345678901234567890123", "map": `{"a":null,"b":[1,2.5]}`,
		},
		sensitive: map[string]string{"key": "s"},
		json:      []string{"big", "map", "yes"},
	}, got)
}

func TestRenderNamesWhatDoesNotFit(t *testing.T) {
	_, err := render([]tfeclient.Output{
		{Name: "small", Value: []byte(`"ab"`), Sensitive: true},
		{Name: "large", Value: []byte(strconv.Quote(strings.Repeat("x", 1<<20-1))), Sensitive: true},
	})
	require.EqualError(t, err, `The outputs take 1048577 bytes, and a Secret holds at most 1048576. The largest is "large", with 1048575`)
}

func TestV1Data(t *testing.T) {
	require.Equal(t, map[string]string{
		"text": `"a "b""`, "empty": `""`, "digits": `"12"`, "big": "12345678901234567890123", "map": `{"a":null,"b":[1,2.5]}`,
		"encoded": `{"k":["v"]}`,
	}, V1Data([]tfeclient.Output{
		{Name: "text", Value: []byte(`"a \"b\""`)},
		{Name: "empty", Value: []byte(`""`)},
		{Name: "digits", Value: []byte(`"12"`)},
		{Name: "big", Value: []byte(`12345678901234567890123`)},
		{Name: "map", Value: []byte(`{"b": [1, 2.5], "a": null, "c": []}`)},
		{Name: "encoded", Value: []byte(`"{ \"k\": [\"v\"] }"`)},
		{Name: "none", Value: []byte(`[]`)},
		{Name: "key", Value: []byte(`"s"`), Sensitive: true},
	}))
}
