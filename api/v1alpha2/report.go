package v1alpha2

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The keys of a report's ConfigMap. A Stack's logs have the component's name and a dot before theirs.
const (
	ReportKeyDiff     = "diff"
	ReportKeyChecks   = "checks"
	ReportKeyPlanLog  = "plan.log"
	ReportKeyApplyLog = "apply.log"
)

// ReportStageHeld begins the stage of a deployment that waits for an override.
const ReportStageHeld = "held"

// RunReport is what a plan would do, and what was found about it. It holds no sensitive value.
type RunReport struct {
	// How many resources each action touches. Unset until the plan has been read.
	Counts *ActionCounts `json:"counts,omitempty"`
	// The first 20 of them, beginning with those that lose the most.
	Resources []PlannedResource `json:"resources,omitempty"`
	// The estimate of the cost, if one was made.
	Cost *Cost `json:"cost,omitempty"`
	// How many findings the checks, policies and run tasks have.
	FindingCount int32 `json:"findingCount,omitempty"`
	// The first 10 of them, beginning with the mandatory ones.
	Findings []Finding `json:"findings,omitempty"`
	// What this report lacks, and why.
	Missing string `json:"missing,omitempty"`

	// Name of the ConfigMap that has the changed values, the findings and the logs.
	ConfigMap string `json:"configMap,omitempty"`
	// Hash of that ConfigMap's data, by which a reader knows that the operator wrote it.
	Digest string `json:"digest,omitempty"`
	// How far the run had come.
	Stage string `json:"stage,omitempty"`
	// Identifies the plans that the counts and the resources are of.
	Basis string `json:"basis,omitempty"`
	// How often in a row the report could not be completed.
	Failures int32 `json:"failures,omitempty"`
	// When the report is made again, while the run works or after a failure.
	RefreshAt *metav1.Time `json:"refreshAt,omitempty"`
}

// ReportDigest returns the Digest of a ConfigMap's data.
func ReportDigest(data map[string]string) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(data) // Neither can fail, and the keys come in order.
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Action is what a plan does to a resource.
type Action string

// The actions.
const (
	ActionDestroy Action = "destroy"
	ActionReplace Action = "replace"
	ActionForget  Action = "forget"
	ActionChange  Action = "change"
	ActionAdd     Action = "add"
	ActionImport  Action = "import"
	ActionMove    Action = "move"
)

// Actions returns them all, in the order of what can be lost by them.
func Actions() []Action {
	return []Action{ActionDestroy, ActionReplace, ActionForget, ActionChange, ActionAdd, ActionImport, ActionMove}
}

// ActionCounts counts resources. One that is imported or moved counts once more if it is changed too.
type ActionCounts struct {
	// Resources to create, without those that are replaced.
	Add int32 `json:"add,omitempty"`
	// Resources to change in place.
	Change int32 `json:"change,omitempty"`
	// Resources to destroy and create again.
	Replace int32 `json:"replace,omitempty"`
	// Resources to import.
	Import int32 `json:"import,omitempty"`
	// Resources that get another address.
	Move int32 `json:"move,omitempty"`
	// Resources that leave the state without being destroyed.
	Forget int32 `json:"forget,omitempty"`
	// Resources to destroy, without those that are replaced.
	Destroy int32 `json:"destroy,omitempty"`
}

// Of returns the count of one of Actions.
func (c *ActionCounts) Of(action Action) *int32 {
	return map[Action]*int32{
		ActionAdd: &c.Add, ActionChange: &c.Change, ActionReplace: &c.Replace, ActionImport: &c.Import, ActionMove: &c.Move,
		ActionForget: &c.Forget, ActionDestroy: &c.Destroy,
	}[action]
}

// PlannedResource is one thing that a plan does to one resource.
type PlannedResource struct {
	// One of destroy, replace, forget, change, add, import and move.
	Action Action `json:"action"`
	// Address of the resource. In a Stack it begins with that of the component.
	Address string `json:"address"`
}

// Cost is an estimate for one month.
type Cost struct {
	// Currency of the amounts.
	Currency string `json:"currency"`
	// The cost before the plan is applied.
	Before string `json:"before"`
	// The cost after it.
	After string `json:"after"`
	// The difference, with its sign.
	Delta string `json:"delta"`
	// How many resources the amounts leave out, as they have no fixed or no known price.
	Unpriced int32 `json:"unpriced,omitempty"`
}

// Finding is one thing that a check, a policy or a run task has to say.
type Finding struct {
	// Name of the check.
	Check string `json:"check"`
	// The policy set that asked for it.
	PolicySet string `json:"policySet,omitempty"`
	// True when the check has not passed, and is not merely advisory.
	Mandatory bool `json:"mandatory,omitempty"`
	// The rule that is broken.
	Rule string `json:"rule,omitempty"`
	// One of INFO, LOW, MEDIUM, HIGH and CRITICAL, if the check tells.
	Severity string `json:"severity,omitempty"`
	// Address of the resource, or else the place in a file.
	Resource string `json:"resource,omitempty"`
	// What was found, or why the check could not run.
	Message string `json:"message"`
}
