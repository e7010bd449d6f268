package stacks

import (
	"slices"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
	"github.com/loam-iac/loam/internal/stack/config"
)

// givenDeployment is a deployment with the files that it was last given.
type givenDeployment struct {
	*model.Deployment
	group     string
	files     *Configuration
	resources int
	// destroyed is whether the last thing asked of it was its destruction, and that was not taken back.
	destroyed bool
	// hold is why a run that nobody asks for must wait for a person: one has stopped these files, and none has run them since.
	hold string
}

func givenDeployments(s *session.Session, stackID string) ([]givenDeployment, error) {
	deployments, err := s.Tx.DeploymentsOf(stackID)
	if err != nil {
		return nil, err
	}
	resources, err := resourcesByDeployment(s, stackID)
	if err != nil {
		return nil, err
	}
	all := make([]givenDeployment, len(deployments))
	for i, d := range deployments {
		if all[i], err = readGiven(s, d, resources[d.Name]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readGiven(s *session.Session, d *model.Deployment, resources int) (givenDeployment, error) {
	given := givenDeployment{Deployment: d, resources: resources}
	run, err := store.DeploymentRuns.Get(s.Tx, d.LatestRunID)
	if err != nil {
		return given, err
	}
	group, err := store.DeploymentGroups.Get(s.Tx, run.GroupID)
	if err != nil {
		return given, err
	}
	asked, err := store.StackConfigurations.Get(s.Tx, run.ConfigurationID)
	if err != nil {
		return given, err
	}
	discarded := run.Status == model.DeploymentAbandoned && run.ApprovedBy == "" && resources > 0
	given.group, given.destroyed = group.Name, asked.DestroyAll && !discarded
	if run.Cancellation == canceledReason || (run.Hold != "" && run.Status != model.DeploymentSucceeded) {
		given.hold = canceledHold
	}
	given.files, err = GetConfiguration(s, run.FilesID)
	return given, err
}

// follows tells whether a change in what another Stack publishes runs the deployment again. It brings no destroyed one back.
func (g givenDeployment) follows(upstream string) bool {
	return !g.Dropped && !g.destroyed && slices.Contains(g.files.Upstreams, upstream)
}

// assignment is a run to start: a deployment, its group, and the configuration whose files it runs.
type assignment struct{ deployment, group, filesID, hold string }

// assigner decides which deployments a configuration runs, and with which files. It does no I/O.
type assigner struct {
	configuration *Configuration
	// repeated is the upload that the configuration repeats, or nil if it gives its files to all that it selects.
	repeated *model.StackConfiguration
	// stack is the configuration's files, or nil with the reason in invalid.
	stack   *config.Outline
	invalid error
	known   []givenDeployment
}

// assign returns the runs to start. With an error they are only those that do not need the configuration's own files.
func (a assigner) assign() ([]assignment, error) {
	c := a.configuration
	var kept []assignment
	for _, d := range a.known {
		if a.keepsOwnFiles(d) && a.wants(d) {
			kept = append(kept, a.assignment(d.Name, d.group, d.files.ID))
		}
	}
	isKept := func(name string) bool {
		return slices.ContainsFunc(kept, func(k assignment) bool { return k.deployment == name })
	}
	if a.invalid != nil {
		// Files that no deployment was given do not stand in the way of a destroy.
		needsFiles := func(d givenDeployment) bool { return a.wants(d) && !isKept(d.Name) }
		if c.DestroyAll && len(kept) > 0 && !slices.ContainsFunc(a.known, needsFiles) {
			return kept, nil
		}
		return kept, a.invalid
	}
	for _, name := range c.SelectedDeployments {
		if _, err := a.stack.Deployment(name); err != nil && !isKept(name) {
			return nil, err
		}
	}
	for _, d := range a.known {
		if len(c.SelectedDeployments) > 0 || a.keepsOwnFiles(d) {
			continue
		}
		if err := a.stack.RefuseDropped(d.Name, d.resources); err != nil {
			return kept, err
		}
	}
	return append(kept, a.withNewFiles()...), nil
}

func (a assigner) find(name string) (givenDeployment, bool) {
	at := slices.IndexFunc(a.known, func(d givenDeployment) bool { return d.Name == name })
	if at < 0 {
		return givenDeployment{}, false
	}
	return a.known[at], true
}

func (a assigner) assignment(deployment, group, filesID string) assignment {
	run := assignment{deployment: deployment, group: group, filesID: filesID}
	if known, is := a.find(deployment); is && a.configuration.ChangedUpstream != "" {
		run.hold = known.hold
	}
	return run
}

// keepsOwnFiles tells whether a deployment stays on other files than the configuration's.
func (a assigner) keepsOwnFiles(d givenDeployment) bool {
	if a.repeated == nil || d.files.Version.BlobID == a.configuration.Version.BlobID {
		return false
	}
	givenLater := d.files.Sequence > a.repeated.Sequence
	return a.configuration.DestroyAll || givenLater || !a.repeated.Selects(d.Name)
}

// wants tells whether the configuration is about a deployment that exists.
func (a assigner) wants(d givenDeployment) bool {
	c := a.configuration
	if c.ChangedUpstream != "" {
		return d.follows(c.ChangedUpstream)
	}
	gone := d.Dropped && d.resources == 0
	return c.Selects(d.Name) && !gone
}

// withNewFiles returns the runs of the deployments that get the configuration's own files.
func (a assigner) withNewFiles() (runs []assignment) {
	c := a.configuration
	for _, d := range a.stack.Deployments {
		wanted := c.Selects(d.Name)
		known, isKnown := a.find(d.Name)
		switch {
		case a.repeated == nil:
		case c.ChangedUpstream != "":
			wanted = isKnown && a.wants(known) && !a.keepsOwnFiles(known)
		case isKnown:
			wanted = wanted && !a.keepsOwnFiles(known)
		default:
			wanted = wanted && a.repeated.Selects(d.Name)
		}
		if wanted {
			runs = append(runs, a.assignment(d.Name, d.Group, c.ID))
		}
	}
	return runs
}

// dropped returns the deployments that files meant for all of them no longer have.
func (a assigner) dropped() (dropped []*model.Deployment) {
	c := a.configuration
	forAll := len(c.SelectedDeployments) == 0 && (a.repeated == nil || len(a.repeated.SelectedDeployments) == 0)
	if !forAll || c.Version.Speculative || a.invalid != nil {
		return nil
	}
	for _, d := range a.known {
		if _, err := a.stack.Deployment(d.Name); err != nil && !a.keepsOwnFiles(d) {
			dropped = append(dropped, d.Deployment)
		}
	}
	return dropped
}
