package fault

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func (s *site) download(t *testing.T, versionID string) []byte {
	version, err := s.api.StateVersions.Read(t.Context(), versionID)
	require.NoError(t, err, "reading state version %s", versionID)
	content, err := s.api.StateVersions.Download(t.Context(), version.DownloadURL)
	require.NoError(t, err, "downloading state version %s", versionID)
	return content
}

// objectsIn maps the id of each object in a state version to whether it is tainted.
func (r *round) objectsIn(versionID string) map[string]bool {
	var state struct {
		Resources []struct {
			Instances []struct {
				Status     string
				Attributes struct{ ID string }
			}
		}
	}
	require.NoError(r.t, json.Unmarshal(r.download(r.t, versionID), &state))
	objects := map[string]bool{}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			objects[instance.Attributes.ID] = instance.Status == "tainted"
		}
	}
	return objects
}

func (r *round) countWorkspaces() int {
	list, err := r.api.Workspaces.List(r.t.Context(), operatortest.Org, &tfe.WorkspaceListOptions{ListOptions: tfe.ListOptions{PageSize: 1}})
	require.NoError(r.t, err)
	return list.TotalCount
}

func (r *round) report(runID string) (report loamapi.RunReport) {
	require.NoError(r.t, r.request(http.MethodGet, loamapi.Prefix+"/runs/"+runID+"/report", "", &report))
	return report
}

// request is the administrator's, for what go-tfe lacks. It decodes the answer unless into is nil.
func (r *round) request(method, path, body string, into any) error {
	req, err := http.NewRequestWithContext(r.t.Context(), method, "https://"+r.front.address+path, strings.NewReader(body))
	require.NoError(r.t, err)
	req.Header.Set("Authorization", "Bearer "+adminToken)
	resp, err := r.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s answered %s", method, path, resp.Status)
	}
	if into == nil {
		return nil
	}
	return json.NewDecoder(resp.Body).Decode(into)
}
