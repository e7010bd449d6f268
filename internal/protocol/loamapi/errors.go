package loamapi

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// ErrorDetail returns what the body of an answer that failed says of the failure.
func ErrorDetail(body io.Reader) string {
	var document struct {
		Errors []struct{ Title, Detail string }
	}
	// A proxy's page is no JSON, and then the status says all there is to say.
	_ = json.NewDecoder(io.LimitReader(body, 1<<16)).Decode(&document)
	var details []string
	for _, e := range document.Errors {
		details = append(details, cmp.Or(e.Detail, e.Title))
	}
	return strings.Join(details, "; ")
}
