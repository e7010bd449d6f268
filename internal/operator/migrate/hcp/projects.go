package hcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

type project struct {
	*Item
	source *tfe.Project
}

func (c *Copy) surveyProjects(ctx context.Context) error {
	all, err := tfeclient.OrNone(tfeclient.AllOf(ctx, c.from.Projects.List, c.org.Name, tfe.ProjectListOptions{}))
	if err != nil {
		return fmt.Errorf("listing the source's projects: %w", err)
	}
	for _, source := range all {
		p := &project{c.item(&c.Projects, source.Name, source.ID), source}
		c.projects = append(c.projects, p)
		if duration, _ := source.AutoDestroyActivityDuration.Get(); duration != "" {
			c.leaveOut("project %q: automatic destruction", p.Name)
		}
		if mode := source.DefaultExecutionMode; mode != "" && mode != "remote" {
			c.leaveOut("project %q: its default execution mode; each workspace keeps the mode that it has", p.Name)
		}
		if err := c.findProject(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// findProject pairs the default projects whatever their names, since a spec without a project means that one.
func (c *Copy) findProject(ctx context.Context, p *project) error {
	var found *tfe.Project
	var err error
	if c.org.DefaultProject != nil && c.org.DefaultProject.ID == p.SourceID {
		var org *tfe.Organization
		if org, err = tfeclient.OrNone(c.to.Organizations.Read(ctx, c.org.Name)); org != nil {
			found = org.DefaultProject
		}
	} else {
		found, err = tfeclient.OrNone(c.to.FindProject(ctx, c.org.Name, p.Name))
	}
	if err != nil {
		return fmt.Errorf("looking for project %q at the destination: %w", p.Name, err)
	}
	if found != nil {
		c.bind(p.Item, found.ID)
	}
	return nil
}

func (c *Copy) copyProjects(ctx context.Context) error {
	for _, p := range c.projects {
		if err := c.copyProject(ctx, p); err != nil {
			return fmt.Errorf("copying project %q: %w", p.Name, err)
		}
		fmt.Fprintf(c.options.Progress, "Project %q is %s\n", p.Name, p.ID)
	}
	return nil
}

func (c *Copy) copyProject(ctx context.Context, p *project) error {
	if err := c.findProject(ctx, p); err != nil {
		return err
	}
	if p.ID == "" {
		created, err := c.to.Projects.Create(ctx, c.org.Name, tfe.ProjectCreateOptions{Name: p.Name, Description: &p.source.Description})
		if err != nil {
			return err
		}
		c.bind(p.Item, created.ID)
	} else if err := c.completeDefault(ctx, p); err != nil {
		return err
	}
	tags, err := missingTags(ctx, p.Item, c.from.Projects.ListTagBindings, c.to.Projects.ListTagBindings)
	if len(tags) > 0 {
		_, err = c.to.Projects.AddTagBindings(ctx, p.ID, tfe.ProjectAddTagBindingsOptions{TagBindings: tags})
	}
	return err
}

// completeDefault names and describes the default project as the source does, unless someone has done so already.
func (c *Copy) completeDefault(ctx context.Context, p *project) error {
	found, err := c.to.Projects.Read(ctx, p.ID)
	if err == nil && found.Name == "Default Project" && found.Description == "" {
		_, err = c.to.Projects.Update(ctx, p.ID, tfe.ProjectUpdateOptions{Name: &p.Name, Description: &p.source.Description})
	}
	return err
}

// missingTags returns the tag bindings whose keys the copy lacks. An older source has none.
func missingTags(
	ctx context.Context, item *Item, from, to func(context.Context, string) ([]*tfe.TagBinding, error),
) ([]*tfe.TagBinding, error) {
	want, err := tfeclient.OrNone(from(ctx, item.SourceID))
	if err != nil || len(want) == 0 {
		return nil, err
	}
	have, err := to(ctx, item.ID)
	if err != nil {
		return nil, err
	}
	var missing []*tfe.TagBinding
	for _, tag := range want {
		if strings.HasPrefix(tag.Key, tfeclient.ClaimPrefix) {
			continue // loam's server keeps owners apart from tags, and the operator records them there.
		}
		if !slices.ContainsFunc(have, func(other *tfe.TagBinding) bool { return other.Key == tag.Key }) {
			missing = append(missing, &tfe.TagBinding{Key: tag.Key, Value: tag.Value})
		}
	}
	return missing, nil
}
