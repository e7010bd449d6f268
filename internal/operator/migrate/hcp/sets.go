package hcp

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const setNoun = "variable set"

type variableSet struct {
	*Item
	source  *tfe.VariableSet
	missing variables
}

func (c *Copy) surveySets(ctx context.Context) error {
	all, err := tfeclient.OrNone(tfeclient.AllOf(ctx, c.from.VariableSets.List, c.org.Name, tfe.VariableSetListOptions{}))
	if err != nil {
		return fmt.Errorf("listing the source's variable sets: %w", err)
	}
	for _, source := range all {
		if slices.ContainsFunc(c.sets, func(other *variableSet) bool { return other.Name == source.Name }) {
			c.problem("the source has two variable sets named %q: rename one", source.Name)
		}
		set := &variableSet{Item: c.item(&c.VariableSets, source.Name, source.ID), source: source}
		c.sets = append(c.sets, set)
		if err := c.surveySet(ctx, set); err != nil {
			return fmt.Errorf("reading variable set %q: %w", set.Name, err)
		}
	}
	return nil
}

func (c *Copy) surveySet(ctx context.Context, set *variableSet) error {
	want, err := c.from.SetVariables(set.SourceID).List(ctx)
	if err != nil {
		return err
	}
	found, err := tfeclient.OrNone(c.to.FindVariableSet(ctx, c.org.Name, set.Name))
	var have []*tfeclient.Variable
	if found != nil {
		c.bind(set.Item, found.ID)
		have, err = c.to.SetVariables(found.ID).List(ctx)
		if found.Global != set.source.Global || found.Priority != set.source.Priority {
			c.problem("the destination has a variable set %q whose global or priority differs from the source's: rename one, or make them agree",
				set.Name)
		}
	}
	set.Variables, set.missing = len(want), c.compareVariables(inWords(setNoun, set.Name), want, have)
	return err
}

func (c *Copy) copySets(ctx context.Context) error {
	for _, set := range c.sets {
		if err := c.copySet(ctx, set); err != nil {
			return fmt.Errorf("copying variable set %q: %w", set.Name, err)
		}
		fmt.Fprintf(c.options.Progress, "Variable set %q is %s\n", set.Name, set.ID)
	}
	return nil
}

func (c *Copy) copySet(ctx context.Context, set *variableSet) error {
	source := set.source
	if set.ID == "" {
		options := &tfe.VariableSetCreateOptions{
			Name: &source.Name, Description: &source.Description, Global: &source.Global, Priority: &source.Priority,
		}
		if source.Parent != nil && source.Parent.Project != nil {
			options.Parent = &tfe.Parent{Project: &tfe.Project{ID: c.ids[source.Parent.Project.ID]}}
		}
		created, err := c.to.VariableSets.Create(ctx, c.org.Name, options)
		if err != nil {
			return err
		}
		c.bind(set.Item, created.ID)
	}
	if err := set.missing.createIn(ctx, c.to.SetVariables(set.ID)); err != nil {
		return err
	}
	if source.Global {
		return nil
	}
	var projects []*tfe.Project
	for _, p := range source.Projects {
		if id := c.ids[p.ID]; id != "" {
			projects = append(projects, &tfe.Project{ID: id})
		}
	}
	if len(projects) > 0 {
		if err := c.to.VariableSets.ApplyToProjects(ctx, set.ID, tfe.VariableSetApplyToProjectsOptions{Projects: projects}); err != nil {
			return err
		}
	}
	if workspaces := c.copiesOf(source.Workspaces); len(workspaces) > 0 {
		return c.to.VariableSets.ApplyToWorkspaces(ctx, set.ID, &tfe.VariableSetApplyToWorkspacesOptions{Workspaces: workspaces})
	}
	return nil
}

func (set *variableSet) appliesTo(w *tfe.Workspace) bool {
	return set.source.Global ||
		slices.ContainsFunc(set.source.Workspaces, func(other *tfe.Workspace) bool { return other.ID == w.ID }) ||
		slices.ContainsFunc(set.source.Projects, func(p *tfe.Project) bool { return w.Project != nil && p.ID == w.Project.ID })
}
