package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/loam-iac/loam/internal/execution/component"
	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/check"
	stackwork "github.com/loam-iac/loam/internal/protocol/work"
)

// work is a job in a worker's hands.
type work struct {
	assignment
	*session
	steps []runner.Step
	// component and found are set for a component of a Stack.
	component *component.Request
	found     *stackwork.Result
	// state is the newest that the job knows.
	state []byte
}

// carryOut does the job and delivers its results, for as long as ctx lasts.
func (w *work) carryOut(ctx context.Context) agentproto.Outcome {
	if err := w.start(); err != nil {
		w.log.Warn("the job did not start", "error", err)
		return agentproto.Abandoned
	}
	defer w.holdLease(ctx)()

	dir, err := w.prepareDir(ctx)
	if err != nil {
		close(w.engineDone)
		result := w.resultOf(fmt.Errorf("agent %q cannot use its data directory: %w", w.Agent, err))
		_ = w.finish(ctx, result) // The lease's end tells the server as much.
		return result.Outcome
	}
	defer dir.unlock()
	return w.conduct(ctx, dir, func() agentproto.Result { return w.execute(w.working, dir) })
}

// prepareDir takes the run's directory, which an earlier job of the run may still hold or have left.
func (w *work) prepareDir(ctx context.Context) (*runDir, error) {
	dir, err := lockRunDir(w.working, w.DataDir, w.Job.RunID, true)
	if err != nil {
		return nil, err
	}
	if earlier, err := dir.readRecord(); err == nil {
		recoverJob(ctx, w.server, w.log, dir, earlier)
		dir.unlock()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if dir, err = lockRunDir(w.working, w.DataDir, w.Job.RunID, true); err != nil {
			return nil, err
		}
	}
	if err := dir.begin(w.record); err != nil {
		dir.unlock()
		return nil, err
	}
	return dir, nil
}

func (w *work) execute(ctx context.Context, dir *runDir) agentproto.Result {
	inputs, env := variablesOf(&w.Job)
	credentials, err := w.credentials(ctx, dir)
	if err != nil {
		return w.resultOf(err)
	}
	env = append(env, credentials...)
	var log io.Writer = w.outbox
	if spec := w.Job.Component; spec != nil {
		w.component = &component.Request{Spec: *spec, Log: component.NewLog(w.outbox), Engine: runner.EngineRequest(w.Job.Engine)}
		env, log = append(env, component.Env(*spec)...), w.component.Log
	}
	run, err := runner.New(w.Host, runner.Spec{
		Dir:        dir.scratch(),
		PrivateDir: dir.private(),
		Name:       w.Job.WorkspaceID,
		Env:        env,
		Tokens:     map[string]string{w.server.address.Host: w.Job.RunToken, cmp.Or(w.Job.ExternalHost, w.server.address.Host): w.Job.RunToken},
		SSHKey:     w.Job.SSHKey,
		Log:        log,
		Kill:       w.killed,
		OnStep:     func(step runner.Step) { w.steps = append(w.steps, step) },
	})
	if err != nil {
		return w.resultOf(err)
	}
	defer run.Close()
	var plan runner.Plan
	switch {
	case w.component != nil && w.component.Spec.Problem != "":
		err = errors.New(w.component.Spec.Problem)
	case w.Job.Phase == agentproto.PhasePlan:
		plan, err = w.plan(ctx, run, dir, inputs)
	case w.Job.Phase == agentproto.PhaseApply:
		plan, err = w.apply(ctx, run, dir, inputs)
	default:
		err = fmt.Errorf("agent %q does not know the phase %q; upgrade it", w.Agent, w.Job.Phase)
	}
	if blocked, is := errors.AsType[*runner.Blocked](err); is {
		plan.Report = blocked.Report
		w.logReport(plan.Report)
	}
	w.keepDir = errors.Is(err, runner.ErrStateUnread)
	result := w.resultOf(err)
	result.HasChanges, result.Changes, result.Component = plan.HasChanges, plan.Changes, w.found
	result.Checks, result.GeneratedConfig, result.Modules = plan.Report.Results, plan.GeneratedConfig, run.FetchedModules()
	if w.Job.Phase == agentproto.PhaseApply {
		result.UndeclaredOutputs = run.UndeclaredOutputs()
	}
	if w.Job.Phase == agentproto.PhaseApply || (w.Job.Options.DescribeState && err == nil) {
		result.StateSummary = w.summarizeState(run)
	}
	return result
}

// summarizeState returns nil unless the engine has encrypted the state, which the server then cannot read for itself.
func (w *work) summarizeState(run *runner.Run) json.RawMessage {
	if !tffile.IsEncrypted(w.state) {
		return nil
	}
	// An apply that was interrupted has a state to describe too.
	state, err := run.ReadState(context.Background(), w.state)
	var summary []byte
	if err == nil {
		summary, err = json.Marshal(state)
	}
	if err != nil {
		fmt.Fprintf(w.outbox, "The state is encrypted, and its outputs could not be read for the server: %v\n", err)
	}
	return summary
}

func (w *work) plan(ctx context.Context, run *runner.Run, dir *runDir, inputs []runner.Variable) (runner.Plan, error) {
	if err := w.download(ctx, "the configuration", agentproto.RouteGetConfiguration, dir, run.UnpackConfiguration); err != nil {
		return runner.Plan{}, err
	}
	state, err := w.downloadState(ctx, dir)
	if err != nil {
		return runner.Plan{}, err
	}
	w.state = state
	if w.Job.Options.ReuseModules {
		if err := w.download(ctx, "the modules that were last applied", agentproto.RouteGetModules, dir, run.ReuseModules); err != nil {
			return runner.Plan{}, err
		}
	}
	sets, err := w.policySets(ctx, run, dir)
	if err != nil {
		return runner.Plan{}, err
	}
	var plan *runner.Plan
	err = run.Confined(func() (err error) {
		plan, err = w.makePlan(ctx, run, inputs, state, sets)
		return err
	})
	if err != nil && plan != nil && plan.GeneratedConfig {
		return *plan, errors.Join(err, w.upload(ctx, "the plan's JSON", agentproto.RoutePutPlanJSON, plan.JSONFile))
	}
	if err != nil {
		return runner.Plan{}, err
	}
	w.logReport(plan.Report)
	if err := w.upload(ctx, "the plan's JSON", agentproto.RoutePutPlanJSON, plan.JSONFile); err != nil || w.Job.Options.PlanOnly {
		return *plan, err
	}
	pack := func(to io.Writer) error { return run.Confined(func() error { return run.WriteBundle(to) }) }
	if err := writeFile(dir.transfer(), pack); err != nil {
		return *plan, fmt.Errorf("packing the plan: %w", err)
	}
	return *plan, w.upload(ctx, "the plan", agentproto.RoutePutPlan, dir.transfer())
}

func (w *work) makePlan(
	ctx context.Context, run *runner.Run, inputs []runner.Variable, state []byte, sets []check.Set,
) (plan *runner.Plan, err error) {
	if w.component != nil {
		w.component.Run, w.component.State, w.component.Checks, w.component.About = run, state, sets, w.Job.About
		if w.found, plan, err = component.Plan(ctx, *w.component); err == nil {
			plan.HasChanges, plan.Changes = w.found.Applicable(), w.found.Changes
		}
		return plan, err
	}
	return run.Plan(ctx, w.planRequest(inputs, state, sets))
}

func (w *work) planRequest(inputs []runner.Variable, state []byte, sets []check.Set) runner.PlanRequest {
	options := w.Job.Options
	return runner.PlanRequest{
		Engine: runner.EngineRequest(w.Job.Engine), WorkingDirectory: w.Job.WorkingDirectory, Workspace: w.Job.Workspace,
		Variables: inputs, State: state,
		Destroy: options.Destroy, RefreshOnly: options.RefreshOnly, SkipRefresh: options.SkipRefresh, OmitDiff: options.OmitDiff,
		Targets: options.Targets, Replace: options.Replace, GenerateConfig: options.GenerateConfig, Checks: sets, About: w.Job.About,
	}
}

func (w *work) apply(ctx context.Context, run *runner.Run, dir *runDir, inputs []runner.Variable) (plan runner.Plan, err error) {
	if err := w.download(ctx, "the plan", agentproto.RouteGetPlan, dir, run.ReadBundle); err != nil {
		return plan, err
	}
	state, err := w.downloadState(ctx, dir)
	if err != nil {
		return plan, err
	}
	if w.component == nil {
		// The CLIs drop the first three lines of an apply's log. The runner writes the third.
		fmt.Fprintf(w.outbox, "Run %s\nAgent %q\n", w.Job.RunID, w.Agent)
	}
	w.state = state
	if plan.Report, err = w.rejudge(ctx, run, dir, inputs); err != nil {
		return plan, err
	}
	keep := func(newer []byte) {
		w.state = newer
		w.outbox.addState(newer)
	}
	err = run.Confined(func() (err error) {
		plan.Changes, err = run.Apply(ctx, runner.ApplyRequest{State: state, OnState: keep, OnProgress: w.outbox.addProgress})
		return err
	})
	return plan, err
}
