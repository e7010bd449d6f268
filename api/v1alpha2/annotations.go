package v1alpha2

// Annotations that users set.
const (
	// AnnotationPaused set to "true" stops the operator from acting on an object.
	AnnotationPaused = "app.terraform.io/paused"
	// AnnotationApprove names the one run whose plan may be applied, or on a Stack, plans with commas between them.
	AnnotationApprove = "loam.dev/approve"
	// AnnotationApprovedBy is the Kubernetes name of whoever set AnnotationApprove. The chart's admission policy lets no other in.
	AnnotationApprovedBy = "loam.dev/approved-by"
	// AnnotationAuthor is the Kubernetes name of whoever last changed the spec, where the chart's admission policy asks for that.
	AnnotationAuthor = "loam.dev/author"
	// AnnotationCancel names the run to stop, or on a Stack, deployments' runs with commas between them.
	AnnotationCancel = "loam.dev/cancel"
	// AnnotationTakeOver makes an object the owner of its remote object, in place of another. The value is the one that the
	// object's message gives, and stands for that one owner.
	AnnotationTakeOver = "loam.dev/take-over"
	// AnnotationRunNew set to "true" starts a run in a Workspace. The operator sets it back to "false".
	AnnotationRunNew = "workspace.app.terraform.io/run-new"
	// AnnotationRunType is the RunType that AnnotationRunNew starts: plan (the default), apply or refresh.
	AnnotationRunType = "workspace.app.terraform.io/run-type"
	// AnnotationRunTerraformVersion is the engine version of a run of type plan.
	AnnotationRunTerraformVersion = "workspace.app.terraform.io/run-terraform-version"
)

// AnnotationIdentity is set by the operator. An object that is restored from a backup has a new UID, and is known again by this.
const AnnotationIdentity = "loam.dev/identity"
