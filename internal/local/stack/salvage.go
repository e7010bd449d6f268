package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/loam-iac/loam/internal/local/statedir"
)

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
			if !strings.HasSuffix(name, statedir.SpentSuffix) {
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
	dir, store := filepath.Join(s.workDir, place), s.states.store(place)
	remains, err := store.Salvage(ctx, dir)
	if err != nil {
		return err
	}
	var unsaved error
	if len(remains.Progress) > 0 {
		address, _, _ := s.states.read(place)
		state, _, _ := store.Read()
		notice := fmt.Sprintf("%s %s: %s", filepath.Dir(place), address, statedir.CutOff)
		if unsaved = store.Unsaved(notice, state, remains.Progress, remains.State != nil); unsaved == nil {
			s.observer.Notice(notice)
		}
	}
	return errors.Join(unsaved, statedir.Discard(dir))
}
