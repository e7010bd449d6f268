package module

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/local/statedir"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Goal says what to plan.
type Goal struct {
	Destroy, RefreshOnly bool
	Targets, Replace     []string
	// Speculative is whether no apply will follow.
	Speculative bool
	// Described is whether the plan's counts and PlanJSON are wanted.
	Described bool
}

// Plan plans, and runs the checks. A refresh, which changes no infrastructure, has none.
func (s *Session) Plan(ctx context.Context, goal Goal) (plan *runner.Plan, err error) {
	s.request = runner.PlanRequest{
		Destroy: goal.Destroy, RefreshOnly: goal.RefreshOnly, Targets: goal.Targets, Replace: goal.Replace, SkipJSON: !goal.Described,
		About: check.RunInfo{CreatedAt: time.Now().UTC(), Speculative: goal.Speculative},
	}
	s.request.About.Workspace.Name = filepath.Base(s.Dir)
	if !s.Settings.Checks.IsZero() && !goal.RefreshOnly {
		s.request.Checks = []check.Set{{Settings: s.Settings.Checks, Dir: s.Dir}}
	}
	if err := s.Init(ctx); err != nil {
		return nil, err
	}
	if s.plan, err = s.run.Plan(ctx, s.request); err != nil {
		return nil, err
	}
	if s.chosen.own {
		s.plan.Report.MoveFindings(s.originalOf)
	}
	return s.plan, nil
}

// originalOf names a file of the run's copy as the user would, from the module's directory.
func (s *Session) originalOf(file string) string {
	original := filepath.Join(s.original, strings.TrimPrefix(filepath.Join(s.run.ConfigDir(), file), s.copy))
	if relative, err := filepath.Rel(s.Dir, original); err == nil {
		return filepath.ToSlash(relative)
	}
	return original
}

// Apply applies the plan, if it has anything to apply. When ctx ends, the engine is interrupted, and
// Apply returns once the state has been saved.
func (s *Session) Apply(ctx context.Context) (changes loamapi.Changes, err error) {
	if s.plan.Report.Blocked() {
		return changes, errors.New("a mandatory check blocks this plan")
	}
	// From here on the state may belong to the new source, however the apply ends.
	if err := s.adoptSource(); err != nil || !s.plan.HasChanges {
		return changes, err
	}
	if err := noteFilesBeforeApply(s.dir, s.copy, s.restored); err != nil {
		return changes, err
	}
	if s.backendType == "" {
		changes, err = s.store.Apply(ctx, s.run, s.request.State)
	} else {
		changes, err = s.applyToBackend(ctx)
	}
	if s.stranded = errors.Is(err, statedir.ErrStranded); s.stranded {
		return changes, fmt.Errorf("%w: %s", err, s.dir.run())
	}
	if ctx.Err() != nil {
		return changes, errors.Join(errors.New("interrupted"), err, s.refusedState())
	}
	return changes, errors.Join(err, s.settle(ctx))
}

func (s *Session) applyToBackend(ctx context.Context) (loamapi.Changes, error) {
	var steps []agentproto.ResourceProgress
	var refused []byte
	changes, err := s.run.Apply(ctx, runner.ApplyRequest{
		OnState:    func(state []byte) { refused = state },
		OnProgress: func(step agentproto.ResourceProgress) { steps = append(steps, step) },
	})
	if _, endedByItself := errors.AsType[*runner.Failure](err); err != nil && !endedByItself {
		s.record.Unfinished = &unfinished{Steps: steps, Saved: true}
		err = errors.Join(err, s.saveRecord())
	}
	if err = s.keep(refused, err); s.stranded && !errors.Is(err, statedir.ErrStranded) {
		err = errors.Join(err, statedir.ErrStranded)
	}
	return changes, err
}
