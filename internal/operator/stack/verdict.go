package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Reasons that only a Stack reports.
const (
	ReasonUnsupported         = "Unsupported"
	ReasonPreparing           = "Preparing"
	ReasonConfigurationFailed = "ConfigurationFailed"
	ReasonRepositoryFailed    = "RepositoryFailed"
	ReasonDestroyed           = runs.ReasonDestroyed
)

const runAgain = "To run again, change spec.restartedAt"

func succeeded(d loamapi.Deployment) bool {
	return d.Status == tfe.DeploymentRunStatusSucceeded.String()
}
func failed(d loamapi.Deployment) bool { return d.Status == tfe.DeploymentRunStatusFailed.String() }
func abandoned(d loamapi.Deployment) bool {
	return d.Status == tfe.DeploymentRunStatusAbandoned.String()
}
func waits(d loamapi.Deployment) bool { return d.PlanID != "" }

func held(d loamapi.Deployment) bool { return len(d.Held) > 0 }

func active(d loamapi.Deployment) bool {
	return d.Stopping || (d.RunID != "" && !succeeded(d) && !failed(d) && !abandoned(d))
}

func preparing(c *loamapi.StackConfiguration) bool {
	return c.Status != tfe.StackConfigurationStatusCompleted.String() && c.Status != tfe.StackConfigurationStatusFailed.String()
}

// busy reports that the server is still at work on the Stack.
func busy(seen loamapi.StackStatus) bool {
	return seen.Configuration == nil || preparing(seen.Configuration) || slices.ContainsFunc(seen.Deployments, active)
}

func (p *pass) judge(ctx context.Context) error {
	if err := verdict(p.seen, p.status.Submitted.After); err != nil {
		return p.withObstacle(ctx, err)
	}
	if p.seen.RepositoryProblem != "" {
		return repositoryFailed(p.seen)
	}
	if c := p.seen.Configuration; c.DestroyAll {
		return reconcile.Stall(ReasonDestroyed, "Configuration %s, which this object did not ask for, destroyed the deployments. %s",
			c.ID, runAgain)
	}
	return nil
}

// withObstacle adds to the verdict on deployments that are at work, if they have no agent to do it.
func (p *pass) withObstacle(ctx context.Context, verdict error) error {
	working := slices.ContainsFunc(p.seen.Deployments, func(d loamapi.Deployment) bool { return active(d) && !waits(d) && !held(d) })
	if !working || p.remote.AgentPoolID == "" {
		return verdict
	}
	obstacle, err := p.TFE.PoolObstacle(ctx, p.remote.AgentPoolID)
	if err != nil || obstacle == "" {
		return cmp.Or(err, verdict)
	}
	return fmt.Errorf("%w\nNothing starts, since %s", verdict, obstacle)
}

func repositoryFailed(seen loamapi.StackStatus) error {
	return reconcile.Stall(ReasonRepositoryFailed, "spec.versionControl: %s", seen.RepositoryProblem)
}

// verdict returns nil when a configuration with a number above after has succeeded in every deployment,
// and otherwise what the conditions should say.
func verdict(seen loamapi.StackStatus, after int64) error {
	c := seen.Configuration
	awaited := c == nil || c.Sequence <= after
	switch {
	case awaited && seen.RepositoryProblem != "":
		return repositoryFailed(seen)
	case awaited:
		return reconcile.Wait(ReasonPreparing, "Waiting for the server to fetch the configuration")
	case preparing(c):
		return reconcile.Wait(ReasonPreparing, "Configuration %s is %s", c.ID, c.Status)
	case c.Status == tfe.StackConfigurationStatusFailed.String():
		return reconcile.Stall(ReasonConfigurationFailed, "Configuration %s failed: %s", c.ID, c.Error)
	}

	if text := describe(seen, waits, approvalNotice); text != "" {
		return reconcile.Wait(runs.ReasonAwaitingApproval, "%s", text)
	}
	if text := describe(seen, held, overrideNotice); text != "" {
		return reconcile.Wait(runs.ReasonAwaitingOverride, "%s", plaintext.Shorten(text, longestError))
	}
	// The text leaves out the run's status, since each new one would be an event.
	if text := describe(seen, active, func(d loamapi.Deployment) string { return "is running " + d.RunID }); text != "" {
		return reconcile.Wait(runs.ReasonRunning, "%s", text)
	}
	if text := describe(seen, failed, func(d loamapi.Deployment) string { return "failed: " + failure(d) }); text != "" {
		return reconcile.Stall(runs.ReasonRunErrored, "%s\n%s", plaintext.Shorten(text, longestError), runAgain)
	}
	if text := describe(seen, abandoned, func(d loamapi.Deployment) string { return "was stopped in " + d.RunID }); text != "" {
		return reconcile.Stall(runs.ReasonRunStopped, "%s\n%s", plaintext.Shorten(text, longestError), runAgain)
	}
	return nil
}

// describe returns a line for each deployment that matches.
func describe(seen loamapi.StackStatus, matches func(loamapi.Deployment) bool, say func(loamapi.Deployment) string) string {
	var lines []string
	for _, d := range seen.Deployments {
		if matches(d) {
			lines = append(lines, fmt.Sprintf("Deployment %s %s", d.Name, say(d)))
		}
	}
	return strings.Join(lines, "\n")
}

func approvalNotice(d loamapi.Deployment) string {
	plan := fmt.Sprintf("round %d", d.Round)
	if d.Files.Commit != "" {
		plan += fmt.Sprintf(" of commit %.12s", d.Files.Commit)
	}
	return fmt.Sprintf("waits for approval of %s: %s, %d deferred. To apply it, set the annotation %s=%s",
		plan, d.Planned, len(deferrals(d)), v1alpha2.AnnotationApprove, d.PlanID)
}

func overrideNotice(d loamapi.Deployment) string {
	var lines []string
	for _, component := range d.Held {
		lines = append(lines, component.Address+": "+runs.OverrideNotice(component.RunID, component.Blocked))
	}
	return "waits at " + strings.Join(lines, "\n")
}
