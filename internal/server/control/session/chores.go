package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/loam-iac/loam/internal/server/store"
)

// Chore is something that the server does to each of many objects when its time has come.
type Chore struct {
	// Doing and an id begin the error for that object.
	Doing string
	// Due lists the ids of the objects. Given one in only, it looks at that alone.
	Due func(tx *store.Tx, only string) ([]string, error)
	Do  func(s *Session, id string) error
	// Most, if set, ends the chore when it has succeeded so many times.
	Most int
}

// maxReported is the most failures of one chore that are spelt out.
const maxReported = 10

// ForEach does a chore to each object that is still due once its root is locked. Each has a transaction of its own,
// so that one which is damaged holds up no other.
func (c *Service) ForEach(ctx context.Context, chore Chore) error {
	var ids []string
	if err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
		ids, err = chore.Due(tx, "")
		return err
	}); err != nil {
		return err
	}
	var failures []error
	done := 0
	for _, id := range ids {
		if ctx.Err() != nil || (chore.Most > 0 && done == chore.Most) {
			break
		}
		err := c.UpdateUnder(ctx, TheServer, RootOf(id), func(s *Session) error {
			if still, err := chore.Due(s.Tx, id); err != nil || len(still) == 0 {
				return err
			}
			return chore.Do(s, id)
		})
		if err == nil {
			done++
		} else if len(failures) < maxReported {
			failures = append(failures, fmt.Errorf("%s %s: %w", chore.Doing, id, err))
		}
	}
	return errors.Join(failures...)
}
