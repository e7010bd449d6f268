package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Change is one remote write that has been decided on. Deciding apart from writing lets an adoption
// show what it would delete.
type Change struct {
	// Subject names what is written, as in `tag "prod"`.
	Subject string
	// Deletes is true when something that exists remotely is lost.
	Deletes bool
	Apply   func(ctx context.Context) error
}

// Apply makes the changes in order, up to the first that fails.
func Apply(ctx context.Context, changes []Change) error {
	for _, change := range changes {
		if err := change.Apply(ctx); err != nil {
			return fmt.Errorf("%s: %w", change.Subject, err)
		}
	}
	return nil
}

// Set is a remote collection that a spec is authoritative for: W is an entry as wanted, H as it is.
type Set[W, H any] struct {
	Noun string
	Want map[string]W
	Have []H
	// Key returns the key in Want that a remote entry answers to.
	Key    func(have H) string
	Create func(ctx context.Context, key string, want W) error
	Delete func(ctx context.Context, have H) error
	// Equal and Update are unset when an entry is nothing but its key.
	Equal  func(want W, have H) bool
	Update func(ctx context.Context, want W, have H) error
}

// Changes returns the writes that make Have match Want, deletions first. It does no I/O.
func (s Set[W, H]) Changes() []Change {
	var changes []Change
	add := func(key string, deletes bool, apply func(context.Context) error) {
		changes = append(changes, Change{Subject: fmt.Sprintf("%s %q", s.Noun, key), Deletes: deletes, Apply: apply})
	}
	kept := map[string]H{}
	for _, have := range s.Have {
		key := s.Key(have)
		_, wanted := s.Want[key]
		if _, duplicate := kept[key]; wanted && !duplicate {
			kept[key] = have
		} else {
			add(key, true, func(ctx context.Context) error { return s.Delete(ctx, have) })
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Want)) {
		want := s.Want[key]
		if have, exists := kept[key]; !exists {
			add(key, false, func(ctx context.Context) error { return s.Create(ctx, key, want) })
		} else if s.Equal != nil && !s.Equal(want, have) {
			add(key, false, func(ctx context.Context) error { return s.Update(ctx, want, have) })
		}
	}
	return changes
}
