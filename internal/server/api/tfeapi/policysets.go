package tfeapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

var policyReaches = []policies.Reach{
	policies.ReachWorkspaces, policies.ReachProjects, policies.ReachWorkspaceExclusions, policies.ReachProjectExclusions,
}

func policySetRoutes() []route {
	routes := []route{
		paged("GET /organizations/{id}/policy-sets", policySetResource, func(r *request) (model.List[model.PolicySet], error) {
			sets, err := policies.Sets(r.Session, r.id(), session.NameFilter{Search: r.query("search[name]")}, r.page)
			if kind := r.query("filter[kind]"); kind != "" && kind != model.PolicyKindOPA {
				return model.List[model.PolicySet]{}, err
			}
			return sets, err
		}),
		one("POST /organizations/{id}/policy-sets", policySetResource, func(r *request) (*model.PolicySet, error) {
			return r.linkPolicySet(policies.CreateSet(r.Session, r.id(), r.patchPolicySet))
		}),
		one("GET /policy-sets/{id}", policySetResource, byID(policies.Set)),
		one("PATCH /policy-sets/{id}", policySetResource, func(r *request) (*model.PolicySet, error) {
			return r.linkPolicySet(policies.UpdateSet(r.Session, r.id(), r.patchPolicySet))
		}),
		actionOn("DELETE /policy-sets/{id}", policies.DeleteSet),
		one("POST /policy-sets/{id}/versions", policyVersionResource, byID(policies.CreateVersion)),
		one("GET /policy-set-versions/{id}", policyVersionResource, byID(policies.GetVersion)),
	}
	for _, reach := range policyReaches {
		for _, method := range []string{http.MethodPost, http.MethodDelete} {
			routes = append(routes, action(method+" /policy-sets/{id}/relationships/"+string(reach), func(r *request) error {
				return policies.ChangeReach(r.Session, r.id(), reach, linkChanges[method], idsOf(r.items()))
			}))
		}
	}
	return routes
}

// patchPolicySet replaces "checks" as a whole, and refuses a misspelt key at any depth.
func (r *request) patchPolicySet(draft *model.PolicySetSettings) error {
	if text, given := r.data.Attributes["checks"]; given {
		delete(r.data.Attributes, "checks")
		draft.Checks = check.Settings{}
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&draft.Checks); err != nil {
			return model.Invalid("checks", "checks: %.200s", err.Error())
		}
	}
	return r.patch(draft)
}

// linkPolicySet replaces the lists that the request which saved the set has.
func (r *request) linkPolicySet(set *model.PolicySet, err error) (*model.PolicySet, error) {
	for _, reach := range policyReaches {
		var ids []string
		if err == nil && r.relatedIDs(string(reach), &ids) {
			err = policies.ChangeReach(r.Session, set.ID, reach, session.ReplaceLinks, ids)
		}
	}
	return set, err
}

type policySetAttributes struct {
	model.PolicySetSettings
	WorkspaceCount int       `json:"workspace-count"`
	ProjectCount   int       `json:"project-count"`
	CreatedAt      time.Time `json:"created-at"`
	UpdatedAt      time.Time `json:"updated-at"`
}

func policySetResource(r *request, set *model.PolicySet) (resource, error) {
	related := inOrganization(set.Organization)
	related["current-version"] = toOne("policy-set-versions", set.CurrentVersionID)
	related["newest-version"] = toOne("policy-set-versions", set.NewestVersionID)
	related["policies"] = none
	for _, reach := range policyReaches {
		ids, err := policies.ReachOf(r.Session, set, reach)
		if err != nil {
			return resource{}, err
		}
		if related[string(reach)] = toMany("workspaces", ids); reach.OfProjects() {
			related[string(reach)] = toMany("projects", ids)
		}
	}
	attributes := policySetAttributes{
		set.PolicySetSettings, len(related["workspaces"].targets), len(related["projects"].targets), set.CreatedAt, set.UpdatedAt,
	}
	return newResource("policy-sets", set.ID, attributes, related), nil
}

type policyVersionAttributes struct {
	Source           string                       `json:"source"`
	Status           model.PolicySetVersionStatus `json:"status"`
	StatusTimestamps map[string]time.Time         `json:"status-timestamps"`
	ErrorMessage     string                       `json:"error-message,omitempty"`
	CreatedAt        time.Time                    `json:"created-at"`
	UpdatedAt        time.Time                    `json:"updated-at"`
}

func policyVersionResource(r *request, v *policies.Version) (resource, error) {
	timestamps := map[string]time.Time{"pending-at": v.CreatedAt, string(v.Status) + "-at": v.UpdatedAt}
	shown := newResource("policy-set-versions", v.ID,
		policyVersionAttributes{"tfe-api", v.Status, timestamps, v.Error, v.CreatedAt, v.UpdatedAt},
		relationships{"policy-set": toOne("policy-sets", v.SetID)})
	shown.Links.Upload = r.url(v.UploadLink)
	return shown, nil
}
