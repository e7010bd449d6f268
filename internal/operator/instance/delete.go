package instance

import (
	"context"

	"github.com/loam-iac/loam/internal/operator/reconcile"
)

func (p *pass) deletionSteps() []reconcile.Step {
	return []reconcile.Step{
		{Name: "destroying", Run: p.destroy},
		{Name: "deleting the workspace", Run: p.deleteWorkspace},
	}
}

// destroy leaves alone what the instance has never run on, such as a state that another of its name has left.
func (p *pass) destroy(ctx context.Context) error {
	if !p.status.HasRun() {
		return nil
	}
	return p.Destroy(ctx, p.reconfigure)
}

// reconfigure lets a person mend what a destroy run failed on: an input, or the Offering's settings or module.
func (p *pass) reconfigure(ctx context.Context) (string, error) {
	if err := p.readLabels(ctx); err != nil {
		return "", err
	}
	if err := p.ensureWorkspace(ctx); err != nil {
		return "", err
	}
	own := p.order(ctx, p.offering.Status.Revision(p.offering.Status.OrderRevision))
	if reconcile.Unavailable(own.err) {
		// What the inputs came from was deleted first. The workspace still has their values.
		return "", nil
	}
	if own.err != nil {
		return "", own.err
	}
	if err := p.syncWorkspace(ctx, storedValues(own)); err != nil {
		return "", err
	}
	own.fill(&p.Call)
	return p.Upload(ctx)
}

func (p *pass) deleteWorkspace(ctx context.Context) error {
	p.keep(nil)
	if remote, err := p.keeper.Existing(ctx); remote == nil {
		return err
	}
	return p.keeper.DeleteIfEmpty(ctx)
}
