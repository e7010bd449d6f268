package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/runner"
	"github.com/loam-iac/loam/internal/stack/synth"
)

// spentSuffix ends the name of a run's directory that holds nothing more to keep.
const spentSuffix = "-spent"

// discard renames a run's directory before it removes it, so that a crash leaves no half of one to salvage.
func discard(dir string) error {
	if err := os.RemoveAll(dir + spentSuffix); err != nil {
		return err
	}
	if err := os.Rename(dir, dir+spentSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(dir + spentSuffix)
}

// salvage empties the work directory. An engine that outlived the command which started it is stopped
// gently, and whatever state an engine saved there is kept. Resources that no state holds are an error,
// once, since the next apply would make them a second time.
func (s *session) salvage(ctx context.Context) error {
	deployments, err := subdirectories(s.workDir)
	if err != nil {
		return err
	}
	var places []string
	for _, deployment := range deployments {
		names, err := subdirectories(filepath.Join(s.workDir, deployment))
		if err != nil {
			return err
		}
		for _, name := range names {
			if !strings.HasSuffix(name, spentSuffix) {
				places = append(places, filepath.Join(deployment, name))
			}
		}
	}
	var group sync.WaitGroup
	problems := make([]error, len(places))
	for i, place := range places {
		group.Go(func() { problems[i] = s.salvageOne(ctx, place) })
	}
	group.Wait()
	if err := errors.Join(problems...); err != nil {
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
	var unsaved error
	if len(remains.Progress) > 0 {
		address, _, _ := s.states.read(place)
		notice := fmt.Sprintf("%s %s: an earlier apply was cut off. All that its engine saved has been kept.", filepath.Dir(place), address)
		if unsaved = s.unsaved(notice, place, remains.Progress, remains.State != nil); unsaved == nil {
			s.observer.Notice(notice)
		}
	}
	return errors.Join(unsaved, discard(dir))
}

// unsaved reports the resources that an apply made or began and its state lacks, if there are any. It
// keeps the report beside the state.
func (s *session) unsaved(reason, place string, steps []runner.Progress, saved bool) error {
	latest := map[string]*model.Creation{}
	for _, step := range steps {
		if step.Action == "create" {
			latest[step.Address] = &model.Creation{Address: step.Address, RemoteID: step.ID, Completed: step.Stage == runner.Completed, Failed: step.Stage == runner.Failed}
		}
	}
	creations := slices.SortedFunc(maps.Values(latest), func(a, b *model.Creation) int { return cmp.Compare(a.Address, b.Address) })
	state, _ := readIfThere(s.states.path(place, stateFile))
	file, _ := model.ParseState(state) // Without one, all are listed.
	if creations = model.Unsaved(creations, file, saved); len(creations) == 0 {
		return nil
	}
	for _, c := range creations {
		c.Address = strings.TrimPrefix(c.Address, synth.ModulePrefix) // The import blocks go into the component's module.
	}
	report := model.RunReport{Reason: reason, Unsaved: creations}.String()
	name := s.states.path(place, time.Now().UTC().Format("unsaved-20060102T150405.txt"))
	if err := writeFile(name, []byte(report+"\n")); err != nil {
		return errors.Join(errors.New(report), err)
	}
	return fmt.Errorf("%s\n\nThis is kept in %s. The next apply creates whatever has not been imported", report, name)
}
