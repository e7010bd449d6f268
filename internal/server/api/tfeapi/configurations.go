package tfeapi

import (
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

// newConfiguration is a configuration version with the link that only its creator gets.
type newConfiguration struct {
	*model.ConfigurationVersion
	uploadLink string
}

func configurationRoutes() []route {
	return []route{
		paged("GET /workspaces/{id}/configuration-versions", configurationResource, pageByID(runs.Configurations)),
		one("POST /workspaces/{id}/configuration-versions", newConfigurationResource, func(r *request) (*newConfiguration, error) {
			version, link, err := runs.CreateConfiguration(r.Session, r.id(), func(draft *model.ConfigurationSettings) error {
				err := r.patch(draft)
				// A CLI uploads before it asks, and the answer may be no.
				draft.Provisional = draft.Provisional || (r.fromCLI() && !draft.Speculative)
				return err
			})
			return &newConfiguration{version, link}, err
		}),
		one("GET /configuration-versions/{id}", configurationResource, byID(runs.Configuration)),
		actionOn("POST /configuration-versions/{id}/actions/archive", runs.ArchiveConfiguration),
		download("GET /configuration-versions/{id}/download", "application/gzip", runs.ConfigurationArchive),
	}
}

type configurationAttributes struct {
	model.ConfigurationSettings
	Status       model.ConfigurationStatus `json:"status"`
	Source       string                    `json:"source"`
	ErrorMessage string                    `json:"error-message,omitempty"`
	UploadURL    string                    `json:"upload-url,omitempty"`
	CreatedAt    time.Time                 `json:"created-at"`
}

type ingressAttributes struct {
	model.Commit
	IsPullRequest bool `json:"is-pull-request"`
}

func configurationResource(r *request, v *model.ConfigurationVersion) (resource, error) {
	return newConfigurationResource(r, &newConfiguration{ConfigurationVersion: v})
}

func newConfigurationResource(r *request, v *newConfiguration) (resource, error) {
	attributes := configurationAttributes{
		ConfigurationSettings: v.ConfigurationSettings, Status: v.Status, Source: "tfe-api",
		ErrorMessage: v.Error, UploadURL: r.url(v.uploadLink), CreatedAt: v.CreatedAt,
	}
	if v.Commit != nil {
		attributes.Source = "git"
	}
	related := relationships{"ingress-attributes": ingressOf(v.ConfigurationVersion), "run": {}}
	if r.includes("run") {
		runs, err := runs.RunsOfConfiguration(r.Session, v.ConfigurationVersion)
		if err != nil {
			return resource{}, err
		}
		if len(runs) > 0 {
			related["run"] = toOne("runs", runs[0])
		}
	}
	return newResource("configuration-versions", v.ID, attributes, related), nil
}

func ingressOf(v *model.ConfigurationVersion) relationship {
	if v.Commit == nil {
		return relationship{}
	}
	_, suffix, _ := strings.Cut(v.ID, "-")
	return toResource(newResource("ingress-attributes", "ia-"+suffix, ingressAttributes{*v.Commit, v.Commit.PullRequest != 0}, nil))
}
