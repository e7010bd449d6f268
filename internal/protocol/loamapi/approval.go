package loamapi

// Approval is the body of RouteApprovePlan, and of the TFE API's action that applies a run. It may be empty.
type Approval struct {
	// Comment goes into the timeline of each run that is approved.
	Comment string `json:"comment,omitempty"`
	// OnBehalfOf names the person for whom the caller approves, for the audit trail. The server has only the caller's word for it.
	OnBehalfOf string `json:"on-behalf-of,omitempty"`
}
