package workspace

import (
	"cmp"
	"context"

	tfe "github.com/hashicorp/go-tfe"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/variables"
)

func (p *pass) startRuns(ctx context.Context) error {
	requested := p.object.Annotations[v1alpha2.AnnotationRunNew] == "true"
	request, err := p.requestedRun()
	if requested && err != nil {
		return err
	}
	if pending := p.status.PendingRun; pending != nil {
		// With the annotation still set, the crash came before it could be reset.
		if requested && pending.Type == request.Type {
			if err := p.resetRunNew(ctx); err != nil {
				return err
			}
			requested = false
		}
		if err := p.launch(ctx, p.driver().Resume); err != nil {
			return err
		}
	}
	if requested {
		return p.startRequested(ctx, request)
	}
	return p.startOnChange(ctx)
}

func (p *pass) requestedRun() (v1alpha2.RunRequest, error) {
	request := v1alpha2.RunRequest{Type: cmp.Or(v1alpha2.RunType(p.object.Annotations[v1alpha2.AnnotationRunType]), v1alpha2.RunPlan)}
	switch request.Type {
	case v1alpha2.RunPlan:
		request.TerraformVersion = p.object.Annotations[v1alpha2.AnnotationRunTerraformVersion]
	case v1alpha2.RunApply, v1alpha2.RunRefresh:
	default:
		return request, reconcile.Stall(reconcile.ReasonInvalidSpec, "The annotation %s is %q; it takes plan, apply or refresh",
			v1alpha2.AnnotationRunType, request.Type)
	}
	return request, nil
}

func (p *pass) startRequested(ctx context.Context, request v1alpha2.RunRequest) error {
	if request.Type == v1alpha2.RunApply {
		p.status.RunRevision = variables.Revision(p.values)
	} else {
		p.After(0) // A change of the variables may be waiting its turn.
	}
	if request.Type != v1alpha2.RunPlan {
		p.status.Retries = 0
	}
	if err := p.driver().Decide(ctx, request, "requested by annotation"); err != nil {
		return err
	}
	if err := p.resetRunNew(ctx); err != nil {
		return err
	}
	return p.launch(ctx, p.driver().Create)
}

func (p *pass) resetRunNew(ctx context.Context) error {
	return p.EditMetadata(ctx, func(obj client.Object) {
		if annotations := obj.GetAnnotations(); annotations[v1alpha2.AnnotationRunNew] == "true" {
			annotations[v1alpha2.AnnotationRunNew] = "false"
		}
	})
}

func (p *pass) startOnChange(ctx context.Context) error {
	revision := variables.Revision(p.values)
	configured := p.remote.CurrentRun != nil || p.remote.CurrentConfigurationVersion != nil
	if !p.spec.RunOnChange || !configured || p.status.RunRevision == "" || p.status.RunRevision == revision {
		p.status.RunRevision = revision
		return nil
	}
	// Changes that come while a run works are gathered into the one run after it.
	if err := p.driver().Withdraw(ctx, p.status.OwnRun); err != nil || runs.Active(p.status.OwnRun) {
		return err
	}
	p.status.RunRevision, p.status.Retries = revision, 0
	if err := p.driver().Decide(ctx, v1alpha2.RunRequest{Type: v1alpha2.RunApply}, "a variable changed"); err != nil {
		return err
	}
	return p.launch(ctx, p.driver().Create)
}

// launch creates or finds the pending run, and records it where its type belongs.
func (p *pass) launch(ctx context.Context, obtain func(context.Context) (*tfe.Run, error)) error {
	run, err := obtain(ctx)
	if tfeclient.Invalid(err) {
		// Kept, it would start unasked on the day that the server accepts it.
		p.status.PendingRun = nil
		p.Warn("RunRefused", "%s", tfeclient.Describe(err))
	}
	if err != nil {
		return err
	}
	if run.PlanOnly {
		p.status.Plan = &v1alpha2.PlanStatus{ID: run.ID}
		if exactVersion.MatchString(run.TerraformVersion) {
			p.status.Plan.TerraformVersion = run.TerraformVersion
		}
		return p.refreshOwnRuns(ctx)
	}
	err = p.driver().Track(ctx, run, &p.status.OwnRun)
	// A run that was found again may have ended since the workspace was read.
	if !runs.Active(p.status.OwnRun) && err == nil {
		p.remote, err = p.TFE.ReadWorkspace(ctx, p.remote.ID)
	}
	if !runs.Active(p.status.Run) {
		p.showOwnRun()
	}
	return err
}
