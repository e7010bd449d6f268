package tfeapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// evaluation is a run's checks. The API shows each of them, of any kind, as an OPA policy.
// The ids of an evaluation, its outcomes and its cost estimate are made from the run's.
type evaluation struct {
	loamapi.RunChecks
	runID string
}

func (e *evaluation) id(prefix string) string { return prefix + strings.TrimPrefix(e.runID, "run") }

// evaluation takes any id that is made from a run's.
func readEvaluation(s *session.Session, id string) (*evaluation, error) {
	e := &evaluation{runID: "run-" + append(strings.Split(id, "-"), "")[1]}
	var err error
	if e.RunChecks, err = runs.Checks(s, e.runID); err == nil && e.Status == "" {
		err = model.NotFound("policy evaluation")
	}
	return e, err
}

func evaluationRoutes() []route {
	return []route{
		one("POST /task-stages/{id}/actions/override", stageResource, func(r *request) (*model.TaskStage, error) {
			return runs.OverrideStage(r.Session, r.id(), r.plain.Comment)
		}),
		listed("GET /task-stages/{id}/policy-evaluations", evaluationResource, func(r *request) ([]*evaluation, error) {
			stage, err := runs.TaskStage(r.Session, r.id())
			if err != nil {
				return nil, err
			}
			return r.evaluationsOf(stage)
		}),
		// The CLIs read no page but the first.
		whole("GET /policy-evaluations/{id}/policy-set-outcomes", outcomeResource, listOutcomes),
		one("GET /policy-set-outcomes/{id}", outcomeResource, func(r *request) (*setOutcome, error) {
			outcomes, err := listOutcomes(r)
			if at := slices.IndexFunc(outcomes, func(o *setOutcome) bool { return o.id == r.id() }); at >= 0 {
				return outcomes[at], nil
			}
			return nil, cmp.Or(err, model.NotFound("policy set outcome"))
		}),
	}
}

func (r *request) evaluationsOf(stage *model.TaskStage) ([]*evaluation, error) {
	if stage.Stage != model.StagePostPlan {
		return nil, nil
	}
	checks, err := runs.Checks(r.Session, stage.RunID)
	if err != nil || checks.Status == "" {
		return nil, err
	}
	return []*evaluation{{checks, stage.RunID}}, nil
}

type resultCount struct {
	AdvisoryFailed  int `json:"advisory-failed"`
	MandatoryFailed int `json:"mandatory-failed"`
	Passed          int `json:"passed"`
	Errored         int `json:"errored"`
}

func (c *resultCount) add(result check.Result) {
	switch {
	case result.Status == check.Passed:
		c.Passed++
	case result.Status == check.Errored:
		c.Errored++
	case result.Blocks():
		c.MandatoryFailed++
	case result.Status == check.Failed:
		c.AdvisoryFailed++
	}
}

type evaluationAttributes struct {
	Status           loamapi.ChecksStatus `json:"status"`
	PolicyKind       string               `json:"policy-kind"`
	ResultCount      resultCount          `json:"result-count"`
	StatusTimestamps map[string]time.Time `json:"status-timestamps"`
	CreatedAt        time.Time            `json:"created-at"`
	UpdatedAt        time.Time            `json:"updated-at"`
}

func evaluationResource(_ *request, e *evaluation) (resource, error) {
	attributes := evaluationAttributes{
		Status: e.Status, PolicyKind: model.PolicyKindOPA, StatusTimestamps: map[string]time.Time{},
		CreatedAt: e.CreatedAt, UpdatedAt: e.CreatedAt,
	}
	if !e.EvaluatedAt.IsZero() {
		attributes.UpdatedAt, attributes.StatusTimestamps[string(e.Status)+"-at"] = e.EvaluatedAt, e.EvaluatedAt
	}
	for _, result := range e.Results {
		attributes.ResultCount.add(result)
	}
	return newResource("policy-evaluations", e.id("poleval"), attributes, nil), nil
}

type setOutcome struct {
	id, evaluationID string
	Name             string      `json:"policy-set-name"`
	Description      string      `json:"policy-set-description"`
	Overridable      bool        `json:"overridable"`
	Error            string      `json:"error"`
	Outcomes         []outcome   `json:"outcomes"`
	ResultCount      resultCount `json:"result_count"`
}

type outcome struct {
	Name        string            `json:"policy_name"`
	Description string            `json:"description"`
	Query       string            `json:"query"`
	Enforcement check.Enforcement `json:"enforcement_level"`
	Status      check.Status      `json:"status"`
	Output      []printed         `json:"output,omitempty"`
}

type printed struct {
	Print string `json:"print"`
}

func listOutcomes(r *request) (outcomes []*setOutcome, err error) {
	e, err := readEvaluation(r.Session, r.id())
	for i, set := range e.Sets {
		o := &setOutcome{
			id: fmt.Sprintf("%s-%d", e.id("psout"), i), evaluationID: e.id("poleval"),
			Name: set.Name, Description: set.Description, Overridable: set.Overridable, Outcomes: []outcome{},
		}
		for _, result := range e.Results {
			if result.Set == set.Name {
				o.add(result)
			}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, err
}

func (o *setOutcome) add(result check.Result) {
	o.ResultCount.add(result)
	one := outcome{
		Name: strings.TrimPrefix(result.Title(), "policy "), Query: result.Query, Enforcement: result.Enforcement, Status: result.Status,
		Description: cmp.Or(result.Reason, result.Description, result.Summary(), "Nothing was found."),
	}
	for _, finding := range result.Findings {
		one.Output = append(one.Output, printed{finding.Message})
	}
	if result.Status == check.Errored {
		o.Error = cmp.Or(o.Error, result.Reason)
	}
	o.Outcomes = append(o.Outcomes, one)
}

func outcomeResource(_ *request, o *setOutcome) (resource, error) {
	return newResource("policy-set-outcomes", o.id, o, relationships{"policy-evaluation": toOne("policy-evaluations", o.evaluationID)}), nil
}
