package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// attempt is one run of "plan".
type attempt struct {
	status int
	// held is the output that has not gone to the log, as it may show values.
	held string
	// errs is the whole text of its errors.
	errs string
	err  error
}

// planTracked plans with the secrets marked. Each time that the engine refuses a mark, it makes room for that and plans again.
// A configuration that cannot be given room is planned without the marks, and then shows no value at all.
func (r *Run) planTracked(ctx context.Context, req PlanRequest) attempt {
	secrets, err := r.undeclaredSecrets(req.Variables)
	if err != nil {
		return attempt{err: fmt.Errorf("reading which variables are declared sensitive: %w", err)}
	}
	r.manifest.Tracking = tracking{Variables: secrets}
	if len(secrets) == 0 {
		return r.attemptPlan(ctx, req)
	}
	// A module from an absolute path is a link to its author's own files.
	if err := copyLinkedModules(r.modulesDir()); err != nil {
		return attempt{err: err}
	}
	for {
		tried := r.attemptPlan(ctx, req)
		refusals, _ := refusalsIn(tried.errs)
		if tried.err == nil || len(refusals) == 0 || ctx.Err() != nil {
			return tried
		}
		madeRoom, err := r.makeRoom(ctx, req, refusals)
		switch {
		case errors.Is(err, errOwnRefusal):
			return tried
		case err != nil:
			return attempt{err: err}
		case !madeRoom:
			return r.planUntracked(ctx, req, tried, refusals[0].at)
		}
	}
}

// errOwnRefusal means that the engine refuses the configuration as it is written.
var errOwnRefusal = errors.New("the configuration itself gives a sensitive value to an argument that takes none")

// makeRoom adds to the run's tracking, and tells whether there was anything to add.
func (r *Run) makeRoom(ctx context.Context, req PlanRequest, refusals []markRefusal) (bool, error) {
	madeRoom, err := r.hideOutputs(refusals)
	if err != nil {
		return false, err
	}
	var places []place
	for _, refusal := range refusals {
		if !refusal.ofOutput && !slices.Contains(places, refusal.at) && !slices.Contains(r.manifest.Tracking.Unmarked, refusal.at) {
			places = append(places, refusal.at)
		}
	}
	if len(places) == 0 {
		return madeRoom, nil
	}
	if len(r.manifest.Tracking.Unmarked) == 0 && r.refusesUntracked(ctx, req) {
		return false, errOwnRefusal
	}
	wider := r.manifest.Tracking
	wider.Unmarked = slices.Concat(wider.Unmarked, places)
	undo, err := wider.write(r.dir, r.manifest.WorkingDirectory)
	if err != nil {
		return false, nil //nolint:nilerr // One of the places cannot be rewritten, which is the answer.
	}
	r.manifest.Tracking = wider
	return true, undo()
}

// hideOutputs declares sensitive the outputs that were refused, and tells whether any had not been.
func (r *Run) hideOutputs(refusals []markRefusal) (bool, error) {
	outputs, err := r.declared("output")
	if err != nil {
		return false, err
	}
	t := &r.manifest.Tracking
	hidden := len(t.Outputs)
	for _, name := range outputs.plain() {
		if slices.Contains(refusals, markRefusal{at: outputs[name].at, ofOutput: true}) && !slices.Contains(t.Outputs, name) {
			t.Outputs = append(t.Outputs, name)
		}
	}
	return len(t.Outputs) > hidden, nil
}

// refusesUntracked tells whether the engine refuses a sensitive value even without loam's marks.
// To make room for that one would show what its author wants hidden.
func (r *Run) refusesUntracked(ctx context.Context, req PlanRequest) bool {
	var output strings.Builder
	// Only its words matter, and they may show a secret.
	_, _ = r.invoke(ctx, invocation{
		args: slices.Concat([]string{"plan", "-no-color", "-input=false"}, req.flags(), r.parallelism()), alsoOK: 1,
		follow: func(lines []byte) { output.Write(lines) }, diagnostics: output.String,
	})
	own, _ := refusalsIn(output.String())
	return slices.ContainsFunc(own, func(refusal markRefusal) bool { return !refusal.ofOutput })
}

// planUntracked is the last resort. If it fails too, the marks were not the cause, and the errors that had them are the ones to show.
func (r *Run) planUntracked(ctx context.Context, req PlanRequest, tracked attempt, at place) attempt {
	outputs, err := r.declared("output")
	if err != nil {
		return attempt{err: err}
	}
	secrets := strings.Join(r.manifest.Tracking.Variables, ", ")
	r.manifest.Tracking = tracking{Outputs: outputs.plain()}
	tried := r.attemptPlan(ctx, req)
	if tried.err != nil {
		return tracked
	}
	r.log(fmt.Sprintf("\n%s line %d takes no sensitive value, so the engine cannot follow the secrets in %s. This plan shows no values, "+
		"and every output is sensitive. Wrap what that line needs in nonsensitive() to change this.\n", at.File, at.Line, secrets))
	return tried
}

// attemptPlan logs the engine's progress as it comes, and holds back the rest.
func (r *Run) attemptPlan(ctx context.Context, req PlanRequest) attempt {
	// A sandboxed engine can be given a file to write only if that exists.
	if err := errors.Join(os.WriteFile(r.dir.plan(), nil, 0o600), os.RemoveAll(filepath.Join(r.moduleDir(), generatedFile))); err != nil {
		return attempt{err: err}
	}
	undo, err := r.manifest.Tracking.write(r.dir, r.manifest.WorkingDirectory)
	if err != nil {
		return attempt{err: fmt.Errorf("declaring the secrets sensitive: %w", err)}
	}
	output := &planOutput{run: r}
	in := invocation{args: r.planArguments(req), alsoOK: changesPending, savesPlan: true, follow: output.add}
	in.diagnostics = func() string { return diagnosticsIn(output.held.String()) }
	if req.OmitDiff {
		printed := &messages{leftOut: []string{"version", "resource_drift", "change_summary"}}
		in.args, in.diagnostics = append(in.args, "-json"), printed.diagnostics
		in.follow = func(lines []byte) {
			text, _ := printed.read(lines, r.masker)
			output.add([]byte(text))
		}
	}
	tried := attempt{}
	tried.status, tried.err = r.invoke(ctx, in)
	tried.held = output.held.String()
	if tried.err != nil {
		tried.errs = in.diagnostics()
	}
	tried.err = errors.Join(tried.err, undo())
	return tried
}
