package diff

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/instance"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *planner) planModule(ctx context.Context) ([]outcome, error) {
	var wanted, live v1alpha2.Module
	if err := p.decode(&wanted, &live); err != nil {
		return nil, err
	}
	if p.wanted == nil {
		return p.planDeletion(ctx, live.Destroys(), &live.Status, showsSecret(&live))
	}
	workspace, err := p.workspaceOf(ctx, &wanted, &live)
	if err != nil {
		return nil, err
	}
	planned := []string{
		"module", "name", "variables", "providers", "providerSources", "outputs", "imports", "restartedAt", "managedWorkspace",
	}
	if workspace.ID != live.Status.WorkspaceID {
		p.caveat("Workspace %q is not yet this Module's. The plan does not tell whether the Module may take it over.", workspace.Name)
		planned = append(planned, "workspace")
	}
	p.leaveOut(append(p.changedBut(planned...), p.changedFields(p.change, "spec", "managedWorkspace")...))
	after, err := module.Propose(ctx, p.after(&wanted), &wanted)
	if err != nil {
		return nil, err
	}
	// The change may be what mends the live object. Its secrets then count as changed.
	before, _ := module.Propose(ctx, p.before(&live), &live)
	return p.planCall(ctx, workspace, before, after, showsSecret(&wanted) || showsSecret(&live))
}

// leaveOut says which changes of settings a plan cannot include.
func (p *planner) leaveOut(fields []string) {
	if len(fields) > 0 && p.live != nil {
		p.caveat("The plan has the settings as they are now, without the change of %s.", strings.Join(fields, ", "))
	}
}

// changedBut returns the fields of the spec that differ, other than those that a plan includes.
func (p *planner) changedBut(planned ...string) []string {
	return slices.DeleteFunc(p.changedFields(p.change, "spec"), func(field string) bool {
		return slices.Contains(planned, strings.TrimPrefix(field, "spec."))
	})
}

// showsSecret reports whether a plan would show a Secret's value as any other.
func showsSecret(m *v1alpha2.Module) bool {
	return slices.ContainsFunc(m.Spec.Variables, func(v v1alpha2.ModuleVariable) bool {
		return v.ValueFrom != nil && v.ValueFrom.SecretKeyRef != nil && !v.Sensitive
	})
}

func (p *planner) workspaceOf(ctx context.Context, wanted, live *v1alpha2.Module) (*tfe.Workspace, error) {
	ref, id := wanted.Spec.Workspace, live.Status.WorkspaceID
	// A managed workspace that gets another name stays the same.
	managed := wanted.Spec.ManagedWorkspace != nil && live.Spec.ManagedWorkspace != nil
	if id != "" && wanted.Spec.Organization == live.Spec.Organization && (managed || ref == live.Spec.Workspace) {
		return p.readWorkspace(ctx, id)
	}
	if ref.ID != "" {
		return p.readWorkspace(ctx, ref.ID)
	}
	workspace, err := p.server.FindWorkspace(ctx, wanted.Spec.Organization, ref.Name)
	switch {
	case !tfeclient.NotFound(err):
		return workspace, err
	case id == "":
		return nil, skippedAsNew
	}
	return nil, skip("It moves to workspace %q of organization %q, which does not exist yet. What it has made stays in %s.",
		ref.Name, wanted.Spec.Organization, id)
}

func (p *planner) readWorkspace(ctx context.Context, id string) (*tfe.Workspace, error) {
	workspace, err := p.server.ReadWorkspace(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading workspace %s: %w", id, err)
	}
	return workspace, nil
}

func (p *planner) planInstance(ctx context.Context) ([]outcome, error) {
	offering := p.kinds[p.key.kind].offering
	wanted, live := offered.Instance{Offering: offering}, offered.Instance{Offering: offering}
	if err := p.decode(&wanted, &live); err != nil {
		return nil, err
	}
	if p.wanted == nil {
		return p.planDeletion(ctx, live.Destroys(), &live.Status.ModuleStatus, false)
	}
	if live.Status.WorkspaceID == "" {
		return nil, skippedAsNew
	}
	workspace, err := p.readWorkspace(ctx, live.Status.WorkspaceID)
	if err != nil {
		return nil, err
	}
	p.leaveOut(slices.DeleteFunc(p.changedBut(), func(field string) bool { return field != "spec."+v1alpha1.FieldDeletionPolicy }))
	after, err := instance.Propose(ctx, p.after(&wanted), &wanted)
	if err != nil {
		return nil, err
	}
	// As for a Module, the change may be what mends it.
	before, _ := instance.Propose(ctx, p.before(&live), &live)
	return p.planCall(ctx, workspace, before, after, false)
}

// planCall uploads what the operator would, as a configuration that cannot be applied. before may be nil.
func (p *planner) planCall(ctx context.Context, w *tfe.Workspace, before, after *module.Call, hide bool) ([]outcome, error) {
	inputs, err := p.settleInputs(ctx, w, before, after)
	if err != nil {
		return nil, err
	}
	archive, err := module.Archive(after.Spec, after.Values, w, time.Now())
	if err != nil {
		return nil, err
	}
	version, err := p.server.CreatePinnedConfiguration(ctx, w.ID, after.Pin, true)
	if err == nil {
		_, err = p.server.FillConfiguration(ctx, version, bytes.NewReader(archive))
	}
	if err != nil {
		return nil, fmt.Errorf("uploading to workspace %q: %w", w.Name, err)
	}
	return p.run(ctx, w, tfe.RunCreateOptions{ConfigurationVersion: &tfe.ConfigurationVersion{ID: version.ID}, Variables: inputs}, hide)
}

func (p *planner) planDeletion(ctx context.Context, destroys bool, status *v1alpha2.ModuleStatus, hide bool) ([]outcome, error) {
	if !status.HasRun() {
		return nil, skip("It would be deleted, and has made nothing.")
	}
	if !destroys {
		return nil, skippedAsRetained
	}
	workspace, err := p.readWorkspace(ctx, status.WorkspaceID)
	if err != nil {
		return nil, err
	}
	p.caveat(deletionDestroys)
	return p.run(ctx, workspace, tfe.RunCreateOptions{IsDestroy: new(true)}, hide)
}

const deletionDestroys = "It would be deleted, which destroys what it has made."
