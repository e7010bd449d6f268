package model

import (
	"encoding/json"
	"time"
)

// StateVersion is one state file. Once it is uploaded it never changes.
type StateVersion struct {
	ID          string
	WorkspaceID string
	Sequence    int64
	RunID       string
	Status      StateStatus
	Serial      int64
	Lineage     string
	MD5         string
	// Force lets a pending version replace a state of another lineage or with a higher serial.
	Force         bool
	Size          int64
	FormatVersion int
	EngineVersion string
	ResourceCount int
	// Opaque is set when the engine encrypted the state. Its resources and outputs are then unknown,
	// until an agent that has the key reports the summary that SummaryBlobID names.
	Opaque        bool
	SummaryBlobID string
	BlobID        string
	JSONBlobID    string
	CreatedBy     string
	CreatedAt     time.Time
}

// Unreadable tells whether the server knows nothing of what the state holds.
func (v *StateVersion) Unreadable() bool { return v.Opaque && v.SummaryBlobID == "" }

// StateStatus says what became of a state version.
type StateStatus string

const (
	// StatePending waits for its upload.
	StatePending StateStatus = "pending"
	// StateFinalized is or was the workspace's current state.
	StateFinalized StateStatus = "finalized"
	// StateDiscarded never became current. If it was uploaded, it is kept for recovery.
	StateDiscarded StateStatus = "discarded"
)

// MayFollow checks that v continues the history that ends with current.
func (v *StateVersion) MayFollow(current *StateVersion) error {
	switch {
	case current == nil || v.Force:
		return nil
	case v.Lineage != current.Lineage:
		return Conflict("the state has lineage %.60q, but the current state has %q; force replaces it", v.Lineage, current.Lineage)
	case v.Serial < current.Serial:
		return Conflict("the state has serial %d, but the current state already has %d; force replaces it", v.Serial, current.Serial)
	case v.Serial == current.Serial && v.MD5 != current.MD5:
		return Conflict("the state differs from the current state, but has the same serial %d; force replaces it", v.Serial)
	}
	return nil
}

// Output is one root output of a state version.
type Output struct {
	ID        string
	StateID   string
	Name      string
	Sensitive bool
	// Undeclared is set for one that is sensitive because a secret went into it, though the configuration does not say so.
	Undeclared bool
	// Leftover is set for one that is Undeclared only because it still has the value that it had in the state before.
	Leftover bool
	// Type is the engine's type, as JSON. It is sealed too: an object's type lists its keys.
	Type  json.RawMessage `store:"json,sealed"`
	Value json.RawMessage `store:"json,sealed"`
}

// Kind is the TFE API's rough word for the output's type.
func (o *Output) Kind() string {
	if len(o.Value) == 0 {
		return "null"
	}
	switch o.Value[0] {
	case '"':
		return "string"
	case '[':
		return "array"
	case '{':
		return "object"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}
