package tfeapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/model"
)

// runEvent is a status that a run came to.
type runEvent struct {
	id        string
	Action    model.RunStatus `json:"action"`
	CreatedAt time.Time       `json:"created-at"`
}

func listRunEvents(r *request) ([]*runEvent, error) {
	run, err := runs.Get(r.Session, r.id())
	if err != nil {
		return nil, err
	}
	var events []*runEvent
	for status, at := range run.Reached {
		events = append(events, &runEvent{"re" + strings.TrimPrefix(run.ID, "run") + "-" + string(status), status, at})
	}
	slices.SortFunc(events, func(a, b *runEvent) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.id, b.id)) })
	return events, nil
}

func runEventResource(_ *request, e *runEvent) (resource, error) {
	return newResource("run-events", e.id, e, relationships{"actor": {}, "comment": {}}), nil
}
