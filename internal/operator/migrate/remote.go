package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/operator/workspace"
)

// consultServer binds an object to its remote workspace, and completes its spec from there: loam's operator
// removes whatever a spec leaves out, and v1 managed much less.
func (m *Migration) consultServer(ctx context.Context, o *Object, old *convert.V1) error {
	a, err := m.access(ctx, o.Namespace)
	if err != nil {
		return err
	}
	org, err := a.Organizations.Read(ctx, old.Spec.Organization)
	if err != nil {
		return fmt.Errorf("reading organization %q at %s: %w", old.Spec.Organization, a.address, err)
	}
	if old.HasUsers() {
		emails, err := memberEmails(ctx, a, org.Name)
		if err != nil {
			return fmt.Errorf("listing the members of %q: %w", org.Name, err)
		}
		o.result = convert.Convert(old, m.Options.Options, emails)
	}
	if err := m.planSecrets(ctx, o, a); err != nil {
		return err
	}
	remote, err := a.FindWorkspace(ctx, org.Name, old.RemoteName())
	switch id := old.Status.WorkspaceID; {
	case tfeclient.NotFound(err) && id == "":
		o.result.Note("v1 never made workspace %q; loam's operator will", old.RemoteName())
		return nil
	case err != nil:
		return fmt.Errorf("at %s: %w", a.address, err)
	case id != "" && id != remote.ID:
		return fmt.Errorf("its status names %s, but workspace %q at %s is %s", id, remote.Name, a.address, remote.ID)
	}
	o.WorkspaceID, o.autoApply = remote.ID, remote.AutoApply
	if run := remote.CurrentRun; run != nil && !runs.Finished(run.Status) {
		o.result.Note("%s is %s: the closing plan may not be empty until it has ended", run.ID, run.Status)
	}
	if remote.AutoApplyRunTrigger {
		o.result.Workspace.Spec.ApplyRunTrigger = "auto"
		o.result.Note("runs that a run trigger starts still apply without approval, as is set on the server")
	}
	keepSettings(&o.result.Workspace.Spec, remote, org)
	for _, part := range []func(context.Context, *Object, *access, *tfe.Workspace) error{
		keepTeamAccess, keepRunTasks, keepRunTriggers, checkNotifications, m.checkVariables, m.checkOutputs,
	} {
		if err := part(ctx, o, a, remote); err != nil {
			return fmt.Errorf("reading workspace %q: %w", remote.Name, err)
		}
	}
	return nil
}

func memberEmails(ctx context.Context, a *access, org string) (map[string]string, error) {
	members, err := tfeclient.AllOf(ctx, a.OrganizationMemberships.List, org, tfe.OrganizationMembershipListOptions{})
	emails := map[string]string{}
	for _, member := range members {
		if member.User != nil {
			emails[member.User.ID] = member.Email
		}
	}
	return emails, err
}

func keepSettings(spec *v1alpha2.WorkspaceSpec, remote *tfe.Workspace, org *tfe.Organization) {
	spec.Description, spec.WorkingDirectory, spec.Tags = remote.Description, remote.WorkingDirectory, remote.TagNames
	if convert.ExactVersion.MatchString(remote.TerraformVersion) {
		spec.TerraformVersion = cmp.Or(spec.TerraformVersion, remote.TerraformVersion)
	}
	if !remote.AllowDestroyPlan {
		spec.AllowDestroyPlan = new(false)
	}
	if project := remote.Project; project != nil && (org.DefaultProject == nil || org.DefaultProject.ID != project.ID) {
		spec.Project = &v1alpha2.ProjectRef{ID: project.ID}
	}
	if spec.AgentPool == nil && remote.ExecutionMode != "remote" {
		spec.ExecutionMode = remote.ExecutionMode
		if remote.ExecutionMode == "agent" && remote.AgentPool != nil {
			spec.AgentPool = &v1alpha2.AgentPoolRef{ID: remote.AgentPool.ID}
		}
	}
	if spec.SSHKey == nil && remote.SSHKey != nil {
		spec.SSHKey = &v1alpha2.SSHKeyRef{ID: remote.SSHKey.ID}
	}
	// v1 connected the repository once, and never looked at it again.
	if repo := remote.VCSRepo; repo != nil {
		spec.VersionControl = &v1alpha2.VersionControl{
			OAuthTokenID: repo.OAuthTokenID, Repository: repo.Identifier, Branch: repo.Branch,
			SpeculativePlans: &remote.SpeculativeEnabled, EnableFileTriggers: remote.FileTriggersEnabled,
		}
		if remote.FileTriggersEnabled {
			spec.VersionControl.TriggerPatterns, spec.VersionControl.TriggerPrefixes = remote.TriggerPatterns, remote.TriggerPrefixes
		}
	}
}

func keepTeamAccess(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	all, err := tfeclient.OrNone(a.WorkspaceTeamAccess(ctx, remote.ID))
	spec := &o.result.Workspace.Spec
	for _, t := range all {
		kept := v1alpha2.TeamAccess{Team: v1alpha2.TeamRef{ID: t.Team.ID}, Access: string(t.Access)}
		if t.Access == tfe.AccessCustom {
			kept.Custom = new(workspace.PermissionsOf(t))
		}
		spec.TeamAccess = append(spec.TeamAccess, kept)
	}
	return err
}

func keepRunTasks(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	all, err := tfeclient.OrNone(a.WorkspaceTasks(ctx, remote.ID))
	spec := &o.result.Workspace.Spec
	for _, t := range all {
		kept := v1alpha2.RunTask{RunTaskRef: v1alpha2.RunTaskRef{ID: t.RunTask.ID}, EnforcementLevel: string(t.EnforcementLevel)}
		if len(t.Stages) > 1 {
			o.problem("run task %s has several stages, and a spec can give it only one: remove the others on the server", t.RunTask.ID)
		} else if len(t.Stages) == 1 {
			kept.Stage = string(t.Stages[0])
		}
		spec.RunTasks = append(spec.RunTasks, kept)
	}
	return err
}

func keepRunTriggers(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	all, err := tfeclient.OrNone(a.InboundTriggers(ctx, remote.ID))
	spec := &o.result.Workspace.Spec
	for _, t := range all {
		if ref := (v1alpha2.WorkspaceRef{Name: t.SourceableName}); !slices.Contains(spec.RunTriggers, ref) {
			spec.RunTriggers = append(spec.RunTriggers, ref)
		}
	}
	return err
}

func checkNotifications(ctx context.Context, o *Object, a *access, remote *tfe.Workspace) error {
	all, err := tfeclient.OrNone(a.WorkspaceNotifications(ctx, remote.ID))
	for _, have := range all {
		if !slices.ContainsFunc(o.result.Workspace.Spec.Notifications, func(n v1alpha2.Notification) bool { return n.Name == have.Name }) {
			o.problem("loam's operator would delete the notification %q: add it to the v1 object, or delete it on the server", have.Name)
		}
	}
	return err
}
