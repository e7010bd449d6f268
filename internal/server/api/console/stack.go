package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/vcs"
	"github.com/loam-iac/loam/internal/server/model"
)

const deploymentsOnPage = 10

type stackPage struct {
	stackRow
	Can    model.Permissions
	Commit *model.Commit
	Cards  paged[deploymentCard]
}

type deploymentCard struct {
	loamapi.Deployment
	Rows    []componentRow
	Graph   graph
	Outputs []output
	// MayDecide is whether the caller may approve and cancel.
	MayDecide bool
	// Commit is that of its run's files, and nil for an upload.
	Commit *model.Commit
	// Before is the card of the earlier run, if that is shown.
	Before *deploymentCard
}

// Label is its run's status in words.
func (d deploymentCard) Label() label {
	if d.Stopping {
		return label{"Stopping", "busy"}
	}
	return labelOf(d.Status)
}

// Unfinished tells whether its run can still be stopped.
func (d deploymentCard) Unfinished() bool { return !model.DeploymentStatus(d.Status).Final() }

// Defers tells whether the plans leave something to a later round.
func (d deploymentCard) Defers() bool {
	return slices.ContainsFunc(d.Rows, func(c componentRow) bool { return c.Label.Tone == "later" || len(c.Deferred) > 0 })
}

// Remarkable lists the components of which there is more to say than the graph does.
func (d deploymentCard) Remarkable() []componentRow {
	return slices.DeleteFunc(slices.Clone(d.Rows), func(c componentRow) bool { return c.Changes == nil && c.Reason == "" })
}

type componentRow struct {
	loamapi.Component
	Label label
	// Link leads to its latest run, if it has had one.
	Link string
}

func stack(r *request, s *session.Session) (p stackPage, err error) {
	w, err := stacks.Get(s, r.PathValue("stack"))
	if err != nil {
		return p, err
	}
	r.follow(w.ID)
	p.Can = s.Can(w.Scope())
	p.stackRow, err = describeStack(s, w)
	outputs, errOutputs := optional(stacks.Outputs(s, w.ID))
	if err := cmp.Or(err, errOutputs, r.within(w.Organization)); err != nil {
		return p, err
	}
	if p.Configuration != nil {
		configuration, err := stacks.GetConfiguration(s, p.Configuration.ID)
		if err != nil {
			return p, err
		}
		p.Commit = configuration.Version.Commit
	}
	var shown []*loamapi.Deployment
	for _, d := range p.Deployments {
		if wanted := r.query("deployment"); wanted == "" || wanted == d.Name {
			shown = append(shown, &d)
		}
	}
	p.Cards, err = rowsOf(cut(r, deploymentsOnPage, shown), func(d *loamapi.Deployment) (deploymentCard, error) {
		card, err := cardOf(s, *d, outputs[d.Name])
		card.MayDecide = p.Can.Has(model.ApplyRuns)
		return card, err
	})
	return p, err
}

func cardOf(s *session.Session, d loamapi.Deployment, outputs map[string]loamapi.Output) (deploymentCard, error) {
	card := deploymentCard{Deployment: d}
	files, err := stacks.GetConfiguration(s, d.Files.ConfigurationID)
	if err != nil {
		return card, err
	}
	card.Commit = files.Version.Commit
	if d.Earlier != nil {
		before, err := cardOf(s, *d.Earlier, nil)
		if err != nil {
			return card, err
		}
		card.Before = &before
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		card.Outputs = append(card.Outputs, outputOf(name, outputs[name].Value, outputs[name].Sensitive))
	}
	for _, c := range d.Components {
		row := componentRow{Component: c, Label: labelOf(c.Stage)}
		switch held := slices.IndexFunc(d.Held, func(h loamapi.HeldComponent) bool { return h.Address == c.Address }); {
		case held >= 0:
			row.Label, row.Reason = labelOf(string(model.RunPostPlanAwaitingDecision)), d.Held[held].Blocked
		case c.Preview:
			row.Label = label{"Preview", "later"}
		case c.Stage == "planned" && len(c.Deferred) > 0:
			row.Label.Text = "Partly deferred"
		}
		if c.RunID != "" {
			run, err := runs.Get(s, c.RunID)
			if err != nil {
				return card, err
			}
			row.Link = "/app/" + run.Organization + "/" + run.WorkspaceID + "/runs/" + run.ID
		}
		card.Rows = append(card.Rows, row)
	}
	dependencies, err := stacks.ComponentDependencies(s, d.RunID)
	card.Graph = drawGraph(card.Rows, dependencies)
	return card, err
}

func planStack(r *request, s *session.Session) error {
	w, err := stacks.Get(s, r.PathValue("stack"))
	switch {
	case err != nil:
		return err
	case w.Repository != nil:
		return only(vcs.FetchStack(s, w.ID))
	}
	return only(stacks.CreateConfiguration(s, w.ID, true, func(*stacks.ConfigurationDraft) error { return nil }))
}

// planStackDestroy asks for the name, as the plan takes the place of any that waits.
func planStackDestroy(r *request, s *session.Session) error {
	w, err := stacks.Get(s, r.PathValue("stack"))
	if err != nil {
		return err
	}
	return only(stacks.CreateConfiguration(s, w.ID, true, func(draft *stacks.ConfigurationDraft) error {
		draft.DestroyAll = true
		if name := r.field("deployment"); name != "" {
			draft.SelectedDeployments = []string{name}
		}
		return r.confirmed(w.Name)
	}))
}

func deleteStack(r *request, s *session.Session) (string, error) {
	w, err := stacks.Get(s, r.PathValue("stack"))
	if err != nil {
		return "", err
	}
	if err := r.confirmed(w.Name); err != nil {
		return "", err
	}
	return r.orgPath("/stacks"), stacks.Delete(s, w.ID, r.checked("force"))
}
