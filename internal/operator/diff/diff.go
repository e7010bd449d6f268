// Package diff plans what applying manifests would do. It writes nothing to the cluster and reads no Secret, and on the
// server it makes only speculative configurations and plan-only runs.
package diff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/review"
)

const (
	plansAtOnce    = 4
	longestMessage = 4000
)

// Options say what to compare with what.
type Options struct {
	Cluster *rest.Config
	TFE     *tfeclient.Client
	// Namespace is that of the manifests that name none.
	Namespace string
	// Manifests are as they would be applied. What only Base has would be deleted.
	Manifests, Base []Manifest
}

// Verdict sums up a report. Of two, the greater counts.
type Verdict int

// The verdicts.
const (
	// Same means that all was planned, and that nothing would change.
	Same Verdict = iota
	// Differs means that something would change, or could not be planned.
	Differs
	// Blocked means that a mandatory check objects.
	Blocked
	// Failed means that a plan has failed, or was canceled.
	Failed
)

// Result has an entry for each object that is affected, and for a Stack one for each deployment.
type Result struct {
	Report  review.Report
	Verdict Verdict
}

// Run fails for a manifest that is not valid, before it plans anything. Once ctx ends, it cancels the plans and still reports.
func Run(ctx context.Context, o Options) (Result, error) {
	c, err := openCluster(ctx, o.Cluster)
	if err != nil {
		return Result{}, err
	}
	changes, err := c.compare(ctx, o)
	if err != nil {
		return Result{}, err
	}
	outcomes := make([][]outcome, len(changes))
	var group errgroup.Group
	group.SetLimit(plansAtOnce)
	for i, change := range changes {
		group.Go(func() error {
			outcomes[i] = (&planner{cluster: c, server: o.TFE, change: change}).plan(ctx)
			return nil
		})
	}
	err = group.Wait()

	result := Result{Report: review.Report{Title: "Plan of the manifests"}}
	if len(c.unlisted) > 0 {
		slices.Sort(c.unlisted)
		result.Verdict = Differs
		result.Report.Note = "A ConfigMap changes, and objects of these kinds may read it, but cannot be listed: " +
			strings.Join(slices.Compact(c.unlisted), ", ") + "."
	}
	for _, ofObject := range outcomes {
		for _, one := range ofObject {
			result.Report.Entries = append(result.Report.Entries, one.Entry)
			result.Verdict = max(result.Verdict, one.verdict)
		}
	}
	result.Report.Entries = append([]review.Entry{}, result.Report.Sorted().Entries...)
	return result, err
}

// outcome is an entry, with what it means for the whole.
type outcome struct {
	review.Entry
	verdict Verdict
}

// planner plans the change of one object.
type planner struct {
	*cluster
	*change
	server *tfeclient.Client
	// caveats say what the plan leaves out.
	caveats []string
}

// skipped is the reason why there is no plan, when nothing is wrong.
type skipped string

func (s skipped) Error() string { return string(s) }

func skip(format string, args ...any) error { return skipped(fmt.Sprintf(format, args...)) }

const (
	skippedAsNew      skipped = "It is new, and has nothing on the server yet to plan against."
	skippedAsRetained skipped = "It would be deleted. That destroys nothing: what it has made stays, and nothing manages it any more."
)

func (p *planner) caveat(format string, args ...any) {
	p.caveats = append(p.caveats, fmt.Sprintf(format, args...))
}

func (p *planner) plan(ctx context.Context) []outcome {
	outcomes, err := p.planKind(ctx)
	if err != nil {
		outcomes = []outcome{p.withoutPlan(ctx, err)}
	}
	for i := range outcomes {
		o := &outcomes[i]
		o.Name = p.key.String() + o.Name
		o.Message = plaintext.Shorten(strings.TrimSpace(strings.Join(append(p.caveats, o.Message), "\n")), longestMessage)
		switch {
		case o.verdict == Blocked:
		case o.State == review.Failed, o.State == review.Canceled:
			o.verdict = Failed
		case o.State != review.Unchanged, len(p.caveats) > 0:
			o.verdict = Differs
		}
	}
	return outcomes
}

func (p *planner) planKind(ctx context.Context) ([]outcome, error) {
	if len(p.producers) > 0 {
		p.caveat("It takes outputs of what changes too, and gets them as they are now: %s.", strings.Join(p.producers, ", "))
	}
	switch {
	case p.key.kind == moduleKind:
		return p.planModule(ctx)
	case p.key.kind == stackKind:
		return p.planStack(ctx)
	case p.kinds[p.key.kind].offering != nil:
		return p.planInstance(ctx)
	case p.live == nil:
		return nil, skippedAsNew
	case p.wanted == nil:
		return nil, skip("It would be deleted. What that does is not planned for this kind.")
	}
	return nil, skip("Changes of this kind are not planned: %s.", strings.Join(p.changedFields(p.change, "spec"), ", "))
}

// withoutPlan tells what is wrong from what only comes too early.
func (p *planner) withoutPlan(ctx context.Context, err error) outcome {
	_, isSkipped := errors.AsType[skipped](err)
	early := reconcile.Waits(err) || (reconcile.Unavailable(err) && len(p.producers) > 0)
	entry := review.Entry{State: review.Failed, Message: tfeclient.Describe(err)}
	switch {
	case isSkipped, early:
		entry.State = review.Skipped
	case ctx.Err() != nil:
		entry.State, entry.Message = review.Canceled, "Stopped: "+context.Cause(ctx).Error()
	case tfeclient.NotFound(err):
		entry.Message += ", or the token may not plan there"
	}
	return outcome{Entry: entry}
}
