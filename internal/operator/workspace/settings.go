package workspace

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/utils/ptr"

	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const (
	auto      = "auto"
	agentMode = "agent"
)

// settings is the attributes of a remote workspace that the operator manages, in a form that compares.
type settings struct {
	name, description, workingDirectory string
	executionMode, agentPoolID          string
	terraformVersion, projectID         string
	autoApply, autoApplyRunTrigger      bool
	allowDestroyPlan, globalRemoteState bool
	assessments                         bool
	vcs                                 *vcsSettings
}

type vcsSettings struct {
	repository, branch, oauthTokenID string
	speculative, fileTriggers        bool
	patterns, prefixes               []string
}

func settingsOf(w *tfe.Workspace) settings {
	s := settings{
		name: w.Name, description: w.Description, workingDirectory: w.WorkingDirectory,
		executionMode: w.ExecutionMode, terraformVersion: w.TerraformVersion,
		autoApply: w.AutoApply, autoApplyRunTrigger: w.AutoApplyRunTrigger,
		allowDestroyPlan: w.AllowDestroyPlan, globalRemoteState: w.GlobalRemoteState, assessments: w.AssessmentsEnabled,
	}
	if w.AgentPool != nil && w.ExecutionMode == agentMode {
		s.agentPoolID = w.AgentPool.ID
	}
	if w.Project != nil {
		s.projectID = w.Project.ID
	}
	if repo := w.VCSRepo; repo != nil {
		s.vcs = &vcsSettings{
			repository: repo.Identifier, branch: repo.Branch, oauthTokenID: repo.OAuthTokenID,
			speculative: w.SpeculativeEnabled, fileTriggers: w.FileTriggersEnabled,
			patterns: nonNil(w.TriggerPatterns), prefixes: nonNil(w.TriggerPrefixes),
		}
	}
	return s
}

// nonNil makes an empty list one that go-tfe sends, and so clears the remote one.
func nonNil(list []string) []string { return append([]string{}, list...) }

// wantedSettings takes from the remote workspace what the spec leaves open. It has no ID before the create.
func (p *pass) wantedSettings(ctx context.Context, remote *tfe.Workspace) (settings, error) {
	spec := p.spec
	s := settings{
		name: spec.Name, description: spec.Description, workingDirectory: spec.WorkingDirectory, executionMode: spec.ExecutionMode,
		terraformVersion: cmp.Or(spec.TerraformVersion, p.status.TerraformVersion, remote.TerraformVersion),
		autoApply:        spec.ApplyMethod == auto, autoApplyRunTrigger: spec.ApplyRunTrigger == auto,
		allowDestroyPlan: ptr.Deref(spec.AllowDestroyPlan, true), globalRemoteState: remote.GlobalRemoteState &&
			!p.status.ManagesStateConsumers,
		assessments: ptr.Deref(spec.AssessmentsEnabled, remote.AssessmentsEnabled),
	}
	if spec.RemoteStateSharing != nil {
		s.globalRemoteState = spec.RemoteStateSharing.AllWorkspaces
	}
	if vcs := spec.VersionControl; vcs != nil {
		s.vcs = &vcsSettings{
			repository: vcs.Repository, branch: vcs.Branch, oauthTokenID: vcs.OAuthTokenID,
			speculative: ptr.Deref(vcs.SpeculativePlans, true), fileTriggers: vcs.EnableFileTriggers,
			patterns: nonNil(vcs.TriggerPatterns), prefixes: nonNil(vcs.TriggerPrefixes),
		}
	}
	var err error
	if spec.ExecutionMode == agentMode {
		if spec.AgentPool == nil {
			return s, reconcile.Stall(reconcile.ReasonInvalidSpec, "spec.executionMode: agent needs spec.agentPool")
		}
		if s.agentPoolID, err = p.TFE.AgentPoolID(ctx, p.Org, tfeclient.Ref(*spec.AgentPool)); err != nil {
			return s, fmt.Errorf("spec.agentPool: %w", err)
		}
	}
	if s.projectID, err = p.projectID(ctx, remote); err != nil {
		return s, fmt.Errorf("spec.project: %w", err)
	}
	return s, nil
}

func (p *pass) projectID(ctx context.Context, remote *tfe.Workspace) (string, error) {
	if p.spec.Project != nil {
		return p.TFE.ProjectID(ctx, p.Org, tfeclient.Ref(*p.spec.Project))
	}
	if remote.Project == nil {
		return "", nil
	}
	if p.status.DefaultProjectID == "" {
		org, err := p.TFE.Organizations.Read(ctx, p.Org)
		if err != nil {
			return "", err
		}
		if org.DefaultProject == nil {
			return remote.Project.ID, nil
		}
		p.status.DefaultProjectID = org.DefaultProject.ID
	}
	return p.status.DefaultProjectID, nil
}

func (p *pass) settingsChanges(ctx context.Context) ([]reconcile.Change, error) {
	if p.fresh {
		return nil, nil
	}
	want, err := p.wantedSettings(ctx, p.remote)
	if err != nil {
		return nil, err
	}
	var changes []reconcile.Change
	have := settingsOf(p.remote)
	if have.vcs != nil && want.vcs == nil {
		changes = append(changes, reconcile.Change{Subject: fmt.Sprintf("the connection to repository %q", have.vcs.repository), Deletes: true,
			Apply: func(ctx context.Context) error {
				_, err := p.TFE.Workspaces.RemoveVCSConnectionByID(ctx, p.remote.ID)
				return err
			}})
		have.vcs = nil
	}
	if reflect.DeepEqual(want, have) {
		return changes, nil
	}
	return append(changes, reconcile.Change{Subject: fmt.Sprintf("workspace %q", want.name), Apply: func(ctx context.Context) error {
		updated, err := p.TFE.Workspaces.UpdateByID(ctx, p.remote.ID, want.updateOptions(have))
		if err == nil {
			p.remote.Name = updated.Name
			p.remote.WorkingDirectory = updated.WorkingDirectory
			p.remote.TerraformVersion = updated.TerraformVersion
			p.remote.GlobalRemoteState = updated.GlobalRemoteState
			p.remote.AssessmentsEnabled = updated.AssessmentsEnabled
			p.Event("Updated", "Updated the settings of workspace %s", updated.ID)
		}
		return err
	}}), nil
}

func (s settings) updateOptions(have settings) tfe.WorkspaceUpdateOptions {
	o := tfe.WorkspaceUpdateOptions{
		Name: &s.name, Description: &s.description, WorkingDirectory: &s.workingDirectory, ExecutionMode: &s.executionMode,
		AutoApply: &s.autoApply, AutoApplyRunTrigger: &s.autoApplyRunTrigger,
		AllowDestroyPlan: &s.allowDestroyPlan, GlobalRemoteState: &s.globalRemoteState,
	}
	if s.agentPoolID != "" {
		o.AgentPoolID = &s.agentPoolID
	}
	if s.terraformVersion != have.terraformVersion {
		o.TerraformVersion = &s.terraformVersion
	}
	// Not every plan of HCP Terraform's has assessments, so they are named only when they differ.
	if s.assessments != have.assessments {
		o.AssessmentsEnabled = &s.assessments
	}
	// Moving takes a permission of its own, so the project is named only when it differs.
	if s.projectID != have.projectID {
		o.Project = &tfe.Project{ID: s.projectID}
	}
	if v := s.vcs; v != nil {
		o.VCSRepo = &tfe.VCSRepoOptions{Identifier: &v.repository, Branch: &v.branch, OAuthTokenID: &v.oauthTokenID}
		o.SpeculativeEnabled, o.FileTriggersEnabled = &v.speculative, &v.fileTriggers
		o.TriggerPatterns, o.TriggerPrefixes = v.patterns, v.prefixes
	}
	return o
}

func (s settings) createOptions() tfe.WorkspaceCreateOptions {
	o := s.updateOptions(settings{})
	return tfe.WorkspaceCreateOptions{
		Name: o.Name, Description: o.Description, WorkingDirectory: o.WorkingDirectory,
		ExecutionMode: o.ExecutionMode, AgentPoolID: o.AgentPoolID, TerraformVersion: o.TerraformVersion, Project: o.Project,
		AutoApply: o.AutoApply, AutoApplyRunTrigger: o.AutoApplyRunTrigger, AllowDestroyPlan: o.AllowDestroyPlan,
		GlobalRemoteState: o.GlobalRemoteState,
		VCSRepo:           o.VCSRepo, SpeculativeEnabled: o.SpeculativeEnabled, FileTriggersEnabled: o.FileTriggersEnabled,
		TriggerPatterns: o.TriggerPatterns, TriggerPrefixes: o.TriggerPrefixes, AssessmentsEnabled: o.AssessmentsEnabled,
	}
}
