package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/runner"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/plan"
)

// Observer hears of a run. Its methods are called from several goroutines.
type Observer interface {
	// Began and Ended enclose one action on one instance.
	Began(deployment string, action plan.Action)
	Ended(deployment string, action plan.Action, outcome plan.Outcome)
	// Output takes whole lines from an instance's engine.
	Output(deployment, address, text string)
	// Notice takes what a person should know.
	Notice(text string)
	// Approve asks whether a deployment's round may be applied. Nothing else runs meanwhile.
	Approve(ctx context.Context, deployment string, progress *plan.Progress) (bool, error)
}

// session is the sole use of a Stack's state, and a copy of its files as they were when it began.
type session struct {
	host     runner.Host
	observer Observer
	stack    *config.Stack
	archive  []byte
	states   states
	// workDir has the same layout as states. It is beside them, so that a crash leaves it there.
	workDir string
	lock    *flock.Flock
}

func openSession(ctx context.Context, host runner.Host, observer Observer, onDisk *config.Stack) (*session, error) {
	dir := "/" + onDisk.Dir
	if err := makeDataDir(dir); err != nil {
		return nil, err
	}
	s := &session{
		host: host, observer: observer, states: statesOf(dir), workDir: filepath.Join(dir, dataDir, "work"),
		lock: flock.New(filepath.Join(dir, dataDir, "lock")),
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("the state in %s is locked by another loam stack command", filepath.Join(dir, dataDir)))
	}
	var packed bytes.Buffer
	within, err := Pack(onDisk, &packed)
	if s.archive = packed.Bytes(); err == nil {
		s.stack, err = config.LoadArchive(&packed, within)
	}
	if err == nil {
		err = s.salvage(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

// close leaves what it cannot salvage for the next session.
func (s *session) close(ctx context.Context) error {
	return errors.Join(s.salvage(context.WithoutCancel(ctx)), s.lock.Close())
}

// salvage empties the work directory. An engine that outlived the command which started it is stopped
// gently, and whatever state an engine saved there is kept.
func (s *session) salvage(ctx context.Context) error {
	deployments, err := subdirectories(s.workDir)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, deployment := range deployments {
		names, err := subdirectories(filepath.Join(s.workDir, deployment))
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		for _, name := range names {
			group.Go(func() error { return s.salvageOne(ctx, filepath.Join(deployment, name)) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return os.RemoveAll(s.workDir)
}

func (s *session) salvageOne(ctx context.Context, place string) error {
	dir := filepath.Join(s.workDir, place)
	remains, err := runner.Salvage(ctx, dir)
	if err == nil && remains.State != nil {
		err = s.states.save(place, remains.State)
	}
	if err != nil {
		return fmt.Errorf("%s may hold a state that could not be kept: %w", dir, err)
	}
	if len(remains.Progress) > 0 {
		address, _, _ := s.states.read(place)
		notice := fmt.Sprintf("%s %s: an earlier apply was cut off. All that its engine saved has been kept.", filepath.Dir(place), address)
		s.observer.Notice(s.withUnsaved(notice, place, remains.Progress, remains.State != nil))
	}
	return os.RemoveAll(dir)
}

// withUnsaved adds to a reason the resources that an apply made or began and its state lacks.
func (s *session) withUnsaved(reason, place string, steps []runner.Progress, saved bool) string {
	latest := map[string]*model.Creation{}
	for _, step := range steps {
		if step.Action == "create" {
			latest[step.Address] = &model.Creation{Address: step.Address, RemoteID: step.ID, Completed: step.Stage == runner.Completed, Failed: step.Stage == runner.Failed}
		}
	}
	creations := slices.SortedFunc(maps.Values(latest), func(a, b *model.Creation) int { return cmp.Compare(a.Address, b.Address) })
	state, _ := readIfThere(s.states.path(place, stateFile))
	file, _ := model.ParseState(state) // Without one, all are listed.
	return model.RunReport{Reason: reason, Unsaved: model.Unsaved(creations, file, saved)}.String()
}
