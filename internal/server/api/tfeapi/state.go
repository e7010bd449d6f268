package tfeapi

import (
	"encoding/json"
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func stateRoutes() []route {
	return []route{
		{createStatePattern, createStateVersion},
		one("PATCH /workspaces/{id}/state-versions", stateResource, func(r *request) (*model.StateVersion, error) {
			return runs.RollBackState(r.Session, r.id(), r.related("rollback-state-version"))
		}),
		one("GET /workspaces/{id}/current-state-version", stateResource, byID(runs.CurrentStateVersion)),
		one("GET /state-versions/{id}", stateResource, byID(runs.StateVersion)),
		paged("GET /state-versions", stateResource, func(r *request) (model.List[model.StateVersion], error) {
			w, err := workspaces.ByName(r.Session, r.query("filter[organization][name]"), r.query("filter[workspace][name]"))
			if err != nil {
				return model.List[model.StateVersion]{}, err
			}
			return runs.StateVersions(r.Session, w.ID, model.StateStatus(r.query("filter[status]")), r.page)
		}),
		paged("GET /state-versions/{id}/outputs", outputResource, pageByID(runs.PageOfOutputs)),
		one("GET /state-version-outputs/{id}", outputResource, byID(runs.Output)),
		whole("GET /workspaces/{id}/current-state-version-outputs", guardedOutputResource, func(r *request) ([]*model.Output, error) {
			version, err := runs.CurrentStateVersion(r.Session, r.id())
			if err != nil {
				return nil, err
			}
			return runs.Outputs(r.Session, version.ID)
		}),
	}
}

type stateAttributes struct {
	Status             model.StateStatus `json:"status"`
	Serial             int64             `json:"serial"`
	Size               int64             `json:"size"`
	FormatVersion      int               `json:"state-version"`
	EngineVersion      string            `json:"terraform-version"`
	ResourcesProcessed bool              `json:"resources-processed"`
	DownloadURL        string            `json:"hosted-state-download-url,omitempty"`
	JSONDownloadURL    string            `json:"hosted-json-state-download-url,omitempty"`
	UploadURL          string            `json:"hosted-state-upload-url,omitempty"`
	JSONUploadURL      string            `json:"hosted-json-state-upload-url,omitempty"`
	CreatedAt          time.Time         `json:"created-at"`
}

func stateResource(r *request, v *model.StateVersion) (resource, error) {
	links, err := runs.DescribeStateVersion(r.Session, v)
	if err != nil {
		return resource{}, err
	}
	outputs, err := runs.KnownOutputs(r.Session, v.ID)
	if err != nil {
		return resource{}, err
	}
	related := relationships{
		"run": toOne("runs", v.RunID), "workspace": toOne("workspaces", v.WorkspaceID), "created-by": toOne("users", v.CreatedBy),
	}
	related["outputs"], err = toEntities(r, guardedOutputResource, outputs)
	return newResource("state-versions", v.ID, stateAttributes{
		Status: v.Status, Serial: v.Serial, Size: v.Size, FormatVersion: v.FormatVersion, EngineVersion: v.EngineVersion,
		ResourcesProcessed: v.BlobID != "", CreatedAt: v.CreatedAt,
		DownloadURL: r.url(links.Download), JSONDownloadURL: r.url(links.DownloadJSON),
		UploadURL: r.url(links.Upload), JSONUploadURL: r.url(links.UploadJSON),
	}, related), err
}

type outputAttributes struct {
	Name         string          `json:"name"`
	Sensitive    bool            `json:"sensitive"`
	Undeclared   bool            `json:"undeclared-sensitive,omitempty"`
	Type         string          `json:"type"`
	DetailedType json.RawMessage `json:"detailed-type"`
	Value        json.RawMessage `json:"value"`
}

func outputAttributesOf(o *model.Output) outputAttributes {
	return outputAttributes{
		Name: o.Name, Sensitive: o.Sensitive, Undeclared: o.Undeclared, Type: o.Kind(), DetailedType: o.Type, Value: o.Value,
	}
}

func outputResource(_ *request, o *model.Output) (resource, error) {
	return newResource("state-version-outputs", o.ID, outputAttributesOf(o), nil), nil
}

// guarded leaves a sensitive value out, for the routes at which clients do not expect one.
func (a outputAttributes) guarded() outputAttributes {
	if a.Sensitive {
		a.Value = nil
	}
	return a
}

func guardedOutputResource(_ *request, o *model.Output) (resource, error) {
	return newResource("state-version-outputs", o.ID, outputAttributesOf(o).guarded(), nil), nil
}

type workspaceOutputAttributes struct {
	outputAttributes
	OutputType string `json:"output-type"`
}

func workspaceOutputResource(_ *request, o *model.Output) (resource, error) {
	return newResource("workspace-outputs", o.ID, workspaceOutputAttributes{outputAttributesOf(o).guarded(), o.Kind()}, nil), nil
}
