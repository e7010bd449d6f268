package operatortest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/test/testtools"
)

// Comments returns those in a run's timeline, one to a line.
func (e *Env) Comments(runID string) string {
	var bodies []string
	for _, comment := range testtools.Must(e.TFE.Comments.List(e.T.Context(), runID))(e.T).Items {
		bodies = append(bodies, comment.Body)
	}
	return strings.Join(bodies, "\n")
}

// AuditDetails returns the action and the detail of each of the organization's first 100 audit events, one to a line.
func (e *Env) AuditDetails() string {
	var body bytes.Buffer
	path := "organizations/" + Org + "/audit-trail?page[size]=100"
	require.NoError(e.T, tfeclient.Do(e.T.Context(), e.TFE, http.MethodGet, path, nil, &body))
	var trail struct {
		Data []struct {
			Resource struct {
				Action string
				Meta   struct{ Detail string }
			}
		}
	}
	require.NoError(e.T, json.Unmarshal(body.Bytes(), &trail))
	require.NotEmpty(e.T, trail.Data)
	var lines []string
	for _, event := range trail.Data {
		lines = append(lines, event.Resource.Action+" "+event.Resource.Meta.Detail)
	}
	return strings.Join(lines, "\n")
}
