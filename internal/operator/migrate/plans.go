package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const pollInterval = 500 * time.Millisecond

// Outcome is how a closing plan ended.
type Outcome string

// The outcomes. Skipped means that the workspace has nothing that the server could plan.
const (
	Empty   Outcome = "empty"
	Changes Outcome = "changes"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
)

// Plan is one workspace's speculative plan.
type Plan struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	RunID     string  `json:"runID,omitempty"`
	Outcome   Outcome `json:"outcome"`
	Detail    string  `json:"detail,omitempty"`
}

// planAll starts every plan before it waits for any. One that fails does not stop the others.
func (m *Migration) planAll(parent context.Context) error {
	all, err := m.migratedWorkspaces(parent)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(parent, m.PlanTimeout)
	defer cancel()
	settle := func(p *Plan, err error) {
		if errors.Is(err, context.DeadlineExceeded) {
			p.Outcome, p.Detail = Failed, "it did not end within --plan-timeout"
		} else if err != nil {
			p.Outcome, p.Detail = Failed, tfeclient.Describe(err)
		}
	}
	m.Plans = make([]Plan, len(all))
	for i, w := range all {
		m.Plans[i] = Plan{Namespace: w.Namespace, Name: w.Name}
		settle(&m.Plans[i], m.startPlan(ctx, &w, &m.Plans[i]))
	}
	for i := range m.Plans {
		p := &m.Plans[i]
		if p.Outcome == "" {
			settle(p, m.awaitPlan(ctx, p))
		}
		if parent.Err() != nil {
			return parent.Err()
		}
		fmt.Fprintf(m.Progress, "  %s/%s: %s\n", p.Namespace, p.Name, p)
	}
	return nil
}

func (p *Plan) String() string {
	text := map[Outcome]string{
		Empty: "the plan is empty", Changes: "the plan is NOT empty", Skipped: "not planned", Failed: "the plan FAILED",
	}[p.Outcome]
	if p.RunID != "" {
		text += " (" + p.RunID + ")"
	}
	if p.Detail != "" {
		text += ": " + p.Detail
	}
	return text
}

func (m *Migration) startPlan(ctx context.Context, w *v1alpha2.Workspace, p *Plan) error {
	if w.Status.WorkspaceID == "" {
		p.Outcome, p.Detail = Skipped, "there is no remote workspace yet"
		return nil
	}
	a, err := m.access(ctx, w.Namespace)
	if err != nil {
		return err
	}
	remote, err := a.ReadWorkspace(ctx, w.Status.WorkspaceID)
	if err != nil {
		return err
	}
	var mod v1alpha2.Module
	if err := m.kube.Get(ctx, client.ObjectKeyFromObject(w), &mod); client.IgnoreNotFound(err) != nil {
		return err
	}
	options := tfe.RunCreateOptions{
		Workspace: &tfe.Workspace{ID: remote.ID}, PlanOnly: new(true), Message: new("Checking the move from the v1 operator"),
	}
	switch {
	case remote.ExecutionMode == "local":
		p.Outcome, p.Detail = Skipped, "its execution mode is local"
		return nil
	case migrated(&mod):
		if options.ConfigurationVersion, err = uploadRoot(ctx, a, &mod, remote); err != nil {
			return err
		}
	case remote.CurrentConfigurationVersion == nil:
		p.Outcome, p.Detail = Skipped, "it has no configuration"
		return nil
	}
	run, err := a.Runs.Create(ctx, options)
	if err == nil {
		p.RunID = run.ID
	}
	return err
}

// uploadRoot uploads the very root module that loam's operator will, as a version that cannot be applied.
func uploadRoot(ctx context.Context, a *access, mod *v1alpha2.Module, remote *tfe.Workspace) (*tfe.ConfigurationVersion, error) {
	archive, err := module.Archive(&mod.Spec, nil, remote, time.Now())
	if err != nil {
		return nil, err
	}
	id, err := a.UploadConfiguration(ctx, remote.ID, true, bytes.NewReader(archive))
	return &tfe.ConfigurationVersion{ID: id}, err
}

func (m *Migration) awaitPlan(ctx context.Context, p *Plan) error {
	a := m.accesses[p.Namespace]
	var run *tfe.Run
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		run, err = a.Runs.Read(ctx, p.RunID)
		return err == nil && runs.Finished(run.Status), err
	})
	if err != nil {
		return err
	}
	if run.Status != tfe.RunPlannedAndFinished {
		if report, err := a.Report(ctx, run); err == nil && report.Error != "" {
			return errors.New(report.Error)
		}
		return fmt.Errorf("it ended as %s", run.Status)
	}
	plan, err := tfeclient.ReadPlan(ctx, a.Client.Client, run.Plan.ID)
	if err != nil {
		return err
	}
	if p.Outcome = Empty; plan.HasChanges {
		p.Outcome = Changes
		p.Detail = plan.Changes().String()
	}
	return nil
}
