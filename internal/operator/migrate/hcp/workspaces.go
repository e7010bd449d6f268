package hcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const workspaceNoun = "workspace"

type workspace struct {
	*Item
	source  *tfe.Workspace
	missing variables
	// copy is the destination's workspace as it was found or made.
	copy *tfe.Workspace
	// inUse is true once the copy has had a run, or while another holds its lock. Then its lock and its state are left alone.
	inUse bool
	// lastState is the ID of the source's newest state version that was verified.
	lastState string
}

// mark is the source name of a workspace's copy, by which it is known again.
func (w *workspace) mark() string { return "loam migrate " + w.SourceID }

func (c *Copy) surveyWorkspaces(ctx context.Context) error {
	all, err := c.from.ListWorkspaces(ctx, c.org.Name, "")
	if err != nil {
		return fmt.Errorf("listing the source's workspaces: %w", err)
	}
	for _, source := range all {
		w := &workspace{Item: c.item(&c.Workspaces, source.Name, source.ID), source: source}
		c.workspaces = append(c.workspaces, w)
		if err := c.surveyWorkspace(ctx, w); err != nil {
			return fmt.Errorf("reading workspace %q: %w", w.Name, err)
		}
	}
	return nil
}

func (c *Copy) surveyWorkspace(ctx context.Context, w *workspace) error {
	if run := w.source.CurrentRun; run != nil && !runs.Finished(run.Status) {
		c.problem("workspace %q has %s, which is %s and may yet change the state: let it end, or discard it", w.Name, run.ID, run.Status)
	}
	if pool := w.source.AgentPool; w.source.ExecutionMode == "agent" && (pool == nil || !c.knows(pool.ID)) {
		c.problem("workspace %q runs in an agent pool that the source's token cannot see: use an owner's token", w.Name)
	}
	want, err := c.from.WorkspaceVariables(w.SourceID).List(ctx)
	if err != nil {
		return err
	}
	history, err := c.history(ctx, c.from, w.Name)
	if err != nil {
		return err
	}
	w.Variables, w.StateVersions = len(want), len(history)
	if w.copy, err = tfeclient.OrNone(c.to.FindWorkspace(ctx, c.org.Name, w.Name)); err != nil {
		return err
	}
	var have []*tfeclient.Variable
	if w.copy != nil {
		if w.copy.SourceName != w.mark() {
			c.problem("the destination has a workspace %q that is no copy of the source's: rename one", w.Name)
		}
		c.bind(w.Item, w.copy.ID)
		if w.inUse, err = c.inUse(ctx, w.copy); err != nil {
			return err
		}
		if have, err = c.to.WorkspaceVariables(w.ID).List(ctx); err != nil {
			return err
		}
	}
	w.missing = c.compareVariables(inWords(workspaceNoun, w.Name), want, have)
	return c.nameTheRest(ctx, w)
}

func (c *Copy) knows(sourceID string) bool {
	_, known := c.ids[sourceID]
	return known
}

// nameTheRest says what a workspace has that its copy will not.
func (c *Copy) nameTheRest(ctx context.Context, w *workspace) error {
	notifications, err := tfeclient.OrNone(c.from.WorkspaceNotifications(ctx, w.SourceID))
	if err != nil {
		return err
	}
	teams, err := tfeclient.OrNone(c.from.WorkspaceTeamAccess(ctx, w.SourceID))
	if err != nil {
		return err
	}
	tasks, err := tfeclient.OrNone(c.from.WorkspaceTasks(ctx, w.SourceID))
	if err != nil {
		return err
	}
	s := w.source
	destroyAt, _ := s.AutoDestroyAt.Get()
	destroyAfter, _ := s.AutoDestroyActivityDuration.Get()
	has := map[string]bool{
		"notifications": len(notifications) > 0, "team access": len(teams) > 0, "run tasks": len(tasks) > 0,
		"its SSH key": s.SSHKey != nil, "its repository": s.VCSRepo != nil, "its lock": s.Locked,
		"automatic destruction": !destroyAt.IsZero() || destroyAfter != "",
	}
	maps.DeleteFunc(has, func(_ string, set bool) bool { return !set })
	if len(has) > 0 {
		c.leaveOut("workspace %q: %s", w.Name, strings.Join(slices.Sorted(maps.Keys(has)), ", "))
	}
	return nil
}

func (c *Copy) copyWorkspaces(ctx context.Context) error {
	for _, w := range c.workspaces {
		if err := c.copyWorkspace(ctx, w); err != nil {
			return fmt.Errorf("copying workspace %q: %w", w.Name, err)
		}
		fmt.Fprintf(c.options.Progress, "Workspace %q is %s; state versions verified: %d\n", w.Name, w.ID, w.StateVersions)
	}
	return nil
}

func (c *Copy) copyWorkspace(ctx context.Context, w *workspace) (err error) {
	if w.copy == nil {
		if w.copy, err = c.to.Workspaces.Create(ctx, c.org.Name, c.settings(w)); err != nil {
			return err
		}
		c.bind(w.Item, w.copy.ID)
	}
	// No run may start on a part of the history.
	if !w.inUse && !w.copy.Locked {
		if _, err := c.to.Workspaces.Lock(ctx, w.ID, tfe.WorkspaceLockOptions{Reason: new(lockReason)}); err != nil {
			return err
		}
	}
	if err := w.missing.createIn(ctx, c.to.WorkspaceVariables(w.ID)); err != nil {
		return err
	}
	tags, err := missingTags(ctx, w.Item, c.from.Workspaces.ListTagBindings, c.to.Workspaces.ListTagBindings)
	if len(tags) > 0 {
		_, err = c.to.Workspaces.AddTagBindings(ctx, w.ID, tfe.WorkspaceAddTagBindingsOptions{TagBindings: tags})
	}
	if err != nil {
		return fmt.Errorf("tag bindings: %w", err)
	}
	if err := c.copyHistory(ctx, w); err != nil {
		return err
	}
	return c.copyConfiguration(ctx, w)
}

func (c *Copy) settings(w *workspace) tfe.WorkspaceCreateOptions {
	s := w.source
	o := tfe.WorkspaceCreateOptions{
		Name: &s.Name, Description: &s.Description, SourceName: new(w.mark()), SourceURL: &c.options.SourceAddress,
		TerraformVersion: &s.TerraformVersion, WorkingDirectory: &s.WorkingDirectory, ExecutionMode: &s.ExecutionMode,
		AutoApply: &s.AutoApply, AutoApplyRunTrigger: &s.AutoApplyRunTrigger, AllowDestroyPlan: &s.AllowDestroyPlan,
		GlobalRemoteState: &s.GlobalRemoteState, ProjectRemoteState: &s.ProjectRemoteState,
		SpeculativeEnabled: &s.SpeculativeEnabled, QueueAllRuns: &s.QueueAllRuns, AssessmentsEnabled: &s.AssessmentsEnabled,
		FileTriggersEnabled: &s.FileTriggersEnabled, TriggerPatterns: s.TriggerPatterns, TriggerPrefixes: s.TriggerPrefixes,
		StructuredRunOutputEnabled: &s.StructuredRunOutputEnabled,
	}
	if s.ExecutionMode == "agent" {
		o.AgentPoolID = new(c.ids[s.AgentPool.ID])
	}
	if s.Project != nil && c.ids[s.Project.ID] != "" {
		o.Project = &tfe.Project{ID: c.ids[s.Project.ID]}
	}
	for _, name := range s.TagNames {
		o.Tags = append(o.Tags, &tfe.Tag{Name: name})
	}
	return o
}
