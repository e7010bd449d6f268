package runner

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// ApplyRequest says what to apply against, and who hears of it. The two functions must not block.
type ApplyRequest struct {
	// State is the current state file. It must be the one that the plan was made from.
	State []byte
	// OnState takes each whole state that the engine saves, the last before Apply returns.
	OnState func(state []byte)
	// OnProgress, if set, takes each resource as it is begun and ended, which is long before it is saved.
	OnProgress func(agentproto.ResourceProgress)
}

var stages = map[string]agentproto.Stage{
	engine.ApplyStart: agentproto.Started, engine.ApplyComplete: agentproto.Completed, engine.ApplyErrored: agentproto.Failed,
}

// ErrStalePlan means that the state is no longer the one that the plan was made from.
var ErrStalePlan = errors.New("the state has changed since the plan was made; plan again")

// outputRoom, with twice the size of the state, is set aside for an apply's output. An engine on a full disk
// prints the state that it cannot save, and that is then the only copy.
const outputRoom = 8 << 20

// Apply applies the plan that Plan made or ReadBundle read, with the engine version that made it.
// It returns what was done, even when it fails.
func (r *Run) Apply(ctx context.Context, req ApplyRequest) (loamapi.Changes, error) {
	if digest(req.State) != r.manifest.StateDigest {
		return loamapi.Changes{}, ErrStalePlan
	}
	// After Plan, the directory is ready as it stands.
	if r.engine.Path == "" {
		if err := r.setUp(ctx, req.State); err != nil {
			return loamapi.Changes{}, err
		}
		if err := r.initForApply(ctx); err != nil {
			return loamapi.Changes{}, err
		}
	}
	if err := r.takeStablePath(ctx); err != nil {
		return loamapi.Changes{}, err
	}
	a := &applying{Run: r, req: req, state: req.State}
	a.states = &stateWatcher{dir: r.dir, manifest: r.manifest, lastDigest: r.manifest.StateDigest}
	report, err := a.invokeApply(ctx, r.variableFlagsForApply(), r.dir.plan())
	changes := report.changes
	if _, failed := errors.AsType[*Failure](err); failed {
		report, err = a.hideLateOutputs(ctx, report, err)
	}
	if err != nil {
		return changes, err
	}
	// An apply reports no moves, and only some engines report what was forgotten.
	changes.Move, changes.Forget = r.manifest.Planned.Move, r.manifest.Planned.Forget
	a.logOutputs(ctx, report.outputs)
	return changes, nil
}

// applying is an apply in progress.
type applying struct {
	*Run
	req    ApplyRequest
	states *stateWatcher
	// state is the newest.
	state []byte
}

func (a *applying) handOn(state []byte) {
	if state != nil {
		a.state = state
		a.req.OnState(state)
	}
}

func (a *applying) invokeApply(ctx context.Context, variableFlags []string, arguments ...string) (*messages, error) {
	report := &messages{}
	_, err := a.invoke(ctx, invocation{
		args:        slices.Concat([]string{"apply", "-json", "-input=false"}, a.parallelism(), arguments),
		env:         a.throughEnvironment(variableFlags),
		diagnostics: report.diagnostics,
		reserve:     outputRoom + 2*int64(len(a.state)),
		follow: func(lines []byte) {
			text, steps := report.read(lines, a.masker)
			for _, step := range steps {
				if a.req.OnProgress != nil {
					a.req.OnProgress(step)
				}
			}
			a.log(text)
			a.handOn(a.states.poll())
		},
	})
	state, stateErr := a.states.final(report.dumped)
	a.handOn(state)
	return report, errors.Join(err, stateErr)
}

// hideLateOutputs mends an apply whose only fault is an output that turned out to come from a tracked secret, which a
// plan cannot always foresee. The resources are all applied by then, and a refresh saves the outputs without changing any.
func (a *applying) hideLateOutputs(ctx context.Context, report *messages, failure error) (*messages, error) {
	refusals, others := refusalsIn(report.errs.String())
	onlyOutputs := others == 0 && !slices.ContainsFunc(refusals, func(refusal markRefusal) bool { return !refusal.ofOutput })
	if len(a.manifest.Tracking.Variables) == 0 || !onlyOutputs || errors.Is(failure, ErrStateUnread) {
		return report, failure
	}
	if hid, err := a.hideOutputs(refusals); err != nil || !hid {
		return report, errors.Join(failure, err)
	}
	undo, err := a.manifest.Tracking.write(a.dir, a.manifest.WorkingDirectory)
	if err != nil {
		return report, errors.Join(failure, err)
	}
	a.log("\nEvery resource has been applied. loam now declares those outputs sensitive, and saves them.\n")
	report, err = a.invokeApply(ctx, a.manifest.VariableFlags, "-refresh-only", "-auto-approve")
	return report, errors.Join(err, undo())
}

// logOutputs hides, beside those that the engine does, the outputs that the state shows to hold a secret.
func (a *applying) logOutputs(ctx context.Context, listed engine.Message) {
	if len(listed.Outputs) == 0 {
		return
	}
	// With a backend of the user's, the state is not at hand and the log is that user's own.
	state, err := a.ReadState(ctx, a.state)
	for name, output := range listed.Outputs {
		if a.ownBackend == nil && (err != nil || state.Outputs[name].Sensitive) {
			output.Sensitive = true
			listed.Outputs[name] = output
		}
	}
	_, _ = io.WriteString(a.spec.Log, a.masker.maskGiven(listed.Text())) // A log that fails must not fail an apply.
}

// UndeclaredOutputs lists the outputs that are sensitive only because loam made them so.
func (r *Run) UndeclaredOutputs() []string { return r.manifest.Tracking.Outputs }
