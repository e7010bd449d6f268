package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/loam-iac/loam/internal/engine"
	"github.com/loam-iac/loam/internal/loamapi"
)

// ApplyRequest says what to apply against, and who hears of it. The two functions must not block.
type ApplyRequest struct {
	// State is the current state file. It must be the one that the plan was made from.
	State []byte
	// OnState takes each whole state that the engine saves, the last before Apply returns.
	OnState func(state []byte)
	// OnProgress, if set, takes each resource as it is begun and ended, which is long before it is saved.
	OnProgress func(Progress)
}

// Progress is one step of an apply on one resource instance.
type Progress struct {
	Address string
	// Action is the engine's word: create, update, delete and so on.
	Action string
	Stage  Stage
	// ID is the remote object's id, once known.
	ID string
}

// Stage is how far the engine got with a resource.
type Stage string

// The stages of a resource.
const (
	Started   Stage = "started"
	Completed Stage = "completed"
	Failed    Stage = "failed"
)

var stages = map[string]Stage{engine.ApplyStart: Started, engine.ApplyComplete: Completed, engine.ApplyErrored: Failed}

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
	states := &stateWatcher{dir: r.dir, manifest: r.manifest, lastDigest: r.manifest.StateDigest}
	var report messages
	_, err := r.invoke(ctx, invocation{
		args:        slices.Concat([]string{"apply", "-json", "-input=false"}, r.parallelism(), []string{r.dir.plan()}),
		diagnostics: report.diagnostics,
		reserve:     outputRoom + 2*int64(len(req.State)),
		follow: func(lines []byte) {
			text, steps := report.read(lines, r.masker)
			for _, step := range steps {
				if req.OnProgress != nil {
					req.OnProgress(step)
				}
			}
			r.log(text)
			if state := states.poll(); state != nil {
				req.OnState(state)
			}
		},
	})
	if err == nil {
		// An apply reports no moves, and only some engines report what was forgotten.
		report.changes.Move = r.manifest.Planned.Move
		report.changes.Forget = r.manifest.Planned.Forget
	}
	state, stateErr := states.final(report.dumped)
	if state != nil {
		req.OnState(state)
	}
	return report.changes, errors.Join(err, stateErr)
}
