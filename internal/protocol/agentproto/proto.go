// Package agentproto is the wire format between an agent and the server.
//
// Bodies are JSON unless a route says otherwise, and errors are JSON:API error documents.
// Every call may be repeated after a lost answer.
package agentproto

import (
	"encoding/json"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/protocol/work"
)

// Prefix is where the routes below live, from the root of the server's address.
const Prefix = "/api/loam/v1/agent"

// Routes for the pool's agent token. {agent} is Registered.AgentID. An agent that the server
// has forgotten gets 404 and registers again.
const (
	// RouteRegister takes a Registration and answers Registered, or 422 at the organization's limit.
	RouteRegister = "POST /agents"
	// RouteClaim waits up to ClaimWaitSeconds and answers a Job, or 204 when there is none.
	// A job that this agent claimed before and never started goes back to the queue.
	RouteClaim = "POST /agents/{agent}/claim"
	// RouteDeregister marks the agent as exited.
	RouteDeregister = "DELETE /agents/{agent}"
)

// Routes for Job.Token. Once the lease is lost they answer 409, except RoutePutState and RouteProgress.
const (
	// RouteHeartbeat takes a Heartbeat, renews the lease and answers an Order. The first one starts
	// the job. No engine may run before it has succeeded: an apply that never started is queued again.
	RouteHeartbeat = "POST /job/heartbeat"
	// RouteGetConfiguration answers the configuration as a gzipped tar.
	RouteGetConfiguration = "GET /job/configuration"
	// RouteGetPolicies answers the files of a PolicySet as a gzipped tar.
	RouteGetPolicies = "GET /job/policies/{version}"
	// RouteGetState answers the state file that the run's plan is made from, or 204 when there is none.
	RouteGetState = "GET /job/state"
	// RoutePutState takes a state file as the engine wrote it and answers StateStored. Applies only.
	RoutePutState = "PUT /job/state"
	// RoutePutPlan takes the saved plan with all else that its apply needs. The server never opens it.
	RoutePutPlan = "PUT /job/plan"
	// RouteGetPlan gives an apply what its plan sent to RoutePutPlan.
	RouteGetPlan = "GET /job/plan"
	// RouteGetModules gives a plan what an earlier one sent to RoutePutPlan, for its modules, or 204.
	RouteGetModules = "GET /job/modules"
	// RoutePutPlanJSON takes the output of "show -json" for the saved plan.
	RoutePutPlanJSON = "PUT /job/plan-json"
	// RouteLog takes plain text to add to the log at the byte position in the query parameter "offset".
	// Bytes that the server already has are ignored; a gap is 422.
	RouteLog = "POST /job/log"
	// RouteProgress takes a Progress.
	RouteProgress = "POST /job/progress"
	// RouteFinish takes a Result and ends the job. Logs, plan and state are sent before it.
	RouteFinish = "POST /job/finish"
)

// ClaimWaitSeconds is the longest that the server holds a claim open.
const ClaimWaitSeconds = 25

// MaxLogChunk is the most bytes that one RouteLog request may carry.
const MaxLogChunk = 1 << 20

// Registration introduces an agent.
type Registration struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Sandbox Sandbox `json:"sandbox,omitempty"`
}

// Sandbox is how far an agent keeps its runs apart. An agent that does not say has none.
type Sandbox string

// The levels of a sandbox. A partial one does not stop signals.
const (
	SandboxOn      Sandbox = "on"
	SandboxPartial Sandbox = "partial"
	SandboxOff     Sandbox = "off"
)

// Registered is the server's answer to a Registration.
type Registered struct {
	AgentID string `json:"agentID"`
	PoolID  string `json:"poolID"`
}

// Heartbeat renews a lease.
type Heartbeat struct {
	// Seen, when set, is the directive that the agent already follows. The server then holds the answer
	// until the directive differs, or for a sixth of the lease, so the agent needs no timer of its own.
	Seen Directive `json:"seen,omitempty"`
}

// Order is the server's answer to a Heartbeat.
type Order struct {
	Directive Directive `json:"directive"`
}

// Directive tells a working agent what to do with its engine.
type Directive string

const (
	// Continue lets the engine work.
	Continue Directive = "continue"
	// Interrupt stops the engine gently, so that it saves its state.
	Interrupt Directive = "interrupt"
	// Kill stops the engine at once: the run was force-canceled and has already ended.
	Kill Directive = "kill"
)

// StateStored is the server's answer to an uploaded state.
type StateStored struct {
	StateVersionID string `json:"stateVersionID"`
	// Current is false when the state came too late and is only kept for recovery.
	Current bool `json:"current"`
}

// Progress reports what the engine has begun or finished, ahead of any saved state.
type Progress struct {
	Resources []ResourceProgress `json:"resources"`
}

// ResourceProgress is one step of an apply on one resource instance.
type ResourceProgress struct {
	Address string `json:"address"`
	// Action is the engine's word: create, update, delete and so on.
	Action string `json:"action"`
	Stage  Stage  `json:"stage"`
	// ID is the remote object's id, once known.
	ID string `json:"id,omitempty"`
}

// Stage is how far the engine got with a resource.
type Stage string

// The stages of a resource.
const (
	Started   Stage = "started"
	Completed Stage = "completed"
	Failed    Stage = "failed"
)

// Result ends a job.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Error says why the job did not succeed, with the engine's diagnostics and without secrets.
	Error string `json:"error,omitempty"`
	// HasChanges is whether a plan has anything to apply, outputs and refreshed state included.
	HasChanges bool            `json:"hasChanges"`
	Changes    loamapi.Changes `json:"changes"`
	// Component is what the plan of a Stack's component found.
	Component *work.Result `json:"component,omitempty"`
	// Checks are the results of Job.PolicySets. The server decides what becomes of a plan that they block.
	Checks []check.Result `json:"checks,omitempty"`
	// Modules are those that a plan took from outside its configuration.
	Modules []loamapi.Module `json:"modules,omitempty"`
	// GeneratedConfig is whether the plan's JSON has blocks that the engine wrote. It may be set for a plan that failed.
	GeneratedConfig bool `json:"generatedConfig,omitempty"`
	// StateSummary is, for a state that the engine encrypted, that state without the attributes of its resources.
	StateSummary json.RawMessage `json:"stateSummary,omitempty"`
	// UndeclaredOutputs are those that an apply made sensitive, because a secret goes into them.
	UndeclaredOutputs []string `json:"undeclaredOutputs,omitempty"`
	// StateToFollow asks the server to take a state after this result, which it otherwise does only for an apply that was abandoned.
	StateToFollow bool `json:"stateToFollow,omitempty"`
}

// Outcome is how a job ended.
type Outcome string

const (
	// Succeeded means that the engine finished, and that all it made has been uploaded.
	Succeeded Outcome = "succeeded"
	// Errored means that the job failed for the reason in Result.Error.
	Errored Outcome = "errored"
	// Canceled means that the engine stopped on an Interrupt.
	Canceled Outcome = "canceled"
	// Abandoned means that the agent died or had to leave. A plan is queued again; an apply errors.
	Abandoned Outcome = "abandoned"
)
