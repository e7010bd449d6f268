package model

// Change tells waiting requests, on every server, that something was committed.
type Change struct {
	Kind ChangeKind
	ID   string
	// Scope decides who may hear of it.
	Scope
	PoolID string
	// Origin is the label that the request which made the change gave itself.
	Origin string
}

// ChangeKind is the kind of thing that changed.
type ChangeKind string

// The kinds of change. ChangedAnything means that some may have been missed, ChangedQueue that
// a pool has a new job, and ChangedStackWork that a Stack has something to decide.
const (
	ChangedAnything      ChangeKind = "sync"
	ChangedWorkspace     ChangeKind = "workspace"
	ChangedRun           ChangeKind = "run"
	ChangedConfiguration ChangeKind = "configuration-version"
	ChangedState         ChangeKind = "state-version"
	ChangedProject       ChangeKind = "project"
	ChangedVariableSet   ChangeKind = "variable-set"
	ChangedPolicySet     ChangeKind = "policy-set"
	ChangedAgentPool     ChangeKind = "agent-pool"
	ChangedAgent         ChangeKind = "agent"
	ChangedStack         ChangeKind = "stack"
	ChangedClaim         ChangeKind = "claim"
	ChangedStackWork     ChangeKind = "stack-work"
	ChangedQueue         ChangeKind = "queue"
)
