package model

import (
	"cmp"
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
	// Listing is set while a large state is current.
	Listing   *Listing `store:"json"`
	CreatedBy string
	CreatedAt time.Time
}

// Listing is a blob with a line of JSON for each of a state's resources, so that a page of them needs no more than a part of that.
type Listing struct {
	BlobID string `json:"blobID"`
	Total  int    `json:"total"`
	// Marks are where the lines 0, ListingStride, twice that and so on begin.
	Marks []int64 `json:"marks"`
}

// ListingStride is the number of resources from one mark to the next.
const ListingStride = 1000

// Unreadable tells whether the server knows nothing of what the state holds.
func (v *StateVersion) Unreadable() bool { return v.Opaque && v.SummaryBlobID == "" }

// ReadableBlobID names the file, or if it is encrypted its summary.
func (v *StateVersion) ReadableBlobID() string { return cmp.Or(v.SummaryBlobID, v.BlobID) }

// StateStatus says what became of a state version.
type StateStatus string

const (
	// StatePending waits for its upload.
	StatePending StateStatus = "pending"
	// StateFinalized is or was the workspace's current state.
	StateFinalized StateStatus = "finalized"
	// StateDiscarded never became current. If it was uploaded, it is kept for recovery.
	StateDiscarded StateStatus = "discarded"
	// StateRemoved was current, and has lost its file and its outputs for its age. The word is the TFE API's.
	StateRemoved StateStatus = "backing_data_permanently_deleted"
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
	// SecretParts are the texts in the value that hold the echo of a secret, if that is why it is Undeclared.
	SecretParts []string `store:"json,sealed,null"`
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
