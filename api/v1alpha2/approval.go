package v1alpha2

// ApprovalRecord says who has changed an object, and who approved.
type ApprovalRecord struct {
	// The values that the annotation loam.dev/author has had since the last run that succeeded, up to 20.
	Authors []string `json:"authors,omitempty"`
	// The last approval that the operator passed on.
	Approval *Approval `json:"approval,omitempty"`
}

// Approval is one person's consent to one plan.
type Approval struct {
	// ID of the run, or of a Stack's plan.
	ID string `json:"id"`
	// The name in the annotation loam.dev/approved-by.
	By string `json:"by,omitempty"`
	// True when the admission policy has checked that name, and its right to approve. Otherwise anybody may have written it.
	Verified bool `json:"verified"`
}
