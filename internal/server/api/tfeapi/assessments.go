package tfeapi

import (
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/control/assessments"
	"github.com/loam-iac/loam/internal/server/model"
)

func assessmentRoutes() []route {
	return []route{
		one("GET /workspaces/{id}/current-assessment-result", assessmentResource, byID(assessments.Get)),
		actionOn("POST /workspaces/{id}/actions/assess", assessments.Start),
	}
}

// assessmentAttributes begins with the fields of model.AssessmentFigures, under the API's names.
type assessmentAttributes struct {
	assessmentFigures
	Error            string   `json:"error-msg"`
	DriftedAddresses []string `json:"drifted-addresses"`
	FailedChecks     []string `json:"failed-checks"`
}

type assessmentFigures struct {
	Succeeded          bool      `json:"succeeded"`
	Drifted            bool      `json:"drifted"`
	AllChecksSucceeded bool      `json:"all-checks-succeeded"`
	ResourcesDrifted   int       `json:"resources-drifted"`
	ResourcesUndrifted int       `json:"resources-undrifted"`
	ChecksPassed       int       `json:"checks-passed"`
	ChecksFailed       int       `json:"checks-failed"`
	ChecksUnknown      int       `json:"checks-unknown"`
	CreatedAt          time.Time `json:"created-at"`
}

func assessmentResource(_ *request, a *model.Assessment) (resource, error) {
	found := a.Result
	return newResource("assessment-results", "asmtres"+strings.TrimPrefix(found.RunID, "run"),
		assessmentAttributes{assessmentFigures(found.Figures()), found.Error, found.Drifted, found.FailedChecks},
		relationships{"workspace": toOne("workspaces", a.ID), "source": toOne("runs", found.RunID)}), nil
}
