package fault

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/test/testtools"
)

// stack is a subject of two components, of which the second needs the first.
type stack struct {
	*round
	id string
	// size is that of each component, and configurationID the latest upload.
	size            int
	configurationID string
}

const components = `
component "first" {
  source = "./first"
  inputs = { size = %d }
}
component "second" {
  source = "./second"
  inputs = { size = component.first.size }
}`

const sizeOutput = `output "size" { value = length(terraform_data.%s) }`

func (s *stack) create(small bool) {
	ctx := s.t.Context()
	project := testtools.Must(s.api.Organizations.Read(ctx, operatortest.Org))(s.t).DefaultProject
	s.id = testtools.Must(s.api.Stacks.Create(ctx, tfe.StackCreateOptions{Name: s.name, Project: project}))(s.t).ID
	require.NoError(s.t, s.request("PATCH", "/api/v2/stacks/"+s.id, `{"data":{"attributes":{"auto-apply":true}}}`, nil))
	if s.size = 1; small {
		require.NoError(s.t, s.upload())
	} else {
		s.grow()
	}
}

func (s *stack) grow() {
	s.size = resources / 2
	require.NoError(s.t, s.upload())
}

func (s *stack) upload() error {
	files := map[string][]byte{
		"main.tfcomponent.hcl": fmt.Appendf(nil, components, s.size), "main.tfdeploy.hcl": []byte(`deployment "only" {}`),
	}
	for _, name := range []string{"first", "second"} {
		files[name+"/main.tf"] = append(fmt.Appendf(nil, configuration, name, s.ledger, ""), fmt.Sprintf(sizeOutput, name)...)
	}
	var created struct{ Data struct{ ID string } }
	if err := s.request("POST", "/api/v2/stacks/"+s.id+"/stack-configurations", "{}", &created); err != nil {
		return err
	}
	var link struct {
		Data struct {
			URL string `json:"source-upload-url"`
		}
	}
	if err := s.request("GET", "/api/v2/stack-configurations/"+created.Data.ID+"/upload-url", "", &link); err != nil {
		return err
	}
	packed := bytes.NewReader(testtools.Must(tfeclient.Pack(files, time.Time{}))(s.t))
	s.configurationID = created.Data.ID
	return s.api.ConfigurationVersions.UploadTarGzip(s.t.Context(), link.Data.URL, packed)
}

func (s *stack) done() bool {
	var status loamapi.StackStatus
	if s.request("GET", loamapi.Prefix+"/stacks/"+s.id+"/status", "", &status) != nil || len(status.Deployments) == 0 {
		return false
	}
	deployment := status.Deployments[0]
	if deployment.ConfigurationID != s.configurationID {
		return false
	}
	if deployment.Status == "failed" {
		s.noteRestart(fmt.Sprintf("%+v", deployment.Progress))
		require.NoError(s.t, s.upload())
	}
	return deployment.Status == "succeeded"
}

func (s *stack) workspaces() (ids []string) {
	for _, made := range s.made() {
		ids = append(ids, testtools.Must(s.api.Runs.Read(s.t.Context(), made.run))(s.t).Workspace.ID)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	assert.Len(s.t, ids, 2, "each component has one workspace")
	return ids
}

// remove leaves the Stack, whose states the site reads once more at its end.
func (s *stack) remove() {}
