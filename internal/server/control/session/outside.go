package session

import (
	"context"
	"errors"
)

// ErrNotYet is what Outside returns before its work is done. The use case need not pass it on: whatever it returns is dropped.
var ErrNotYet = errors.New("the use case is started again")

// maxStarts bounds a use case that asks for something else at each start, as when states arrive faster than they are read.
const maxStarts = 20

// Outside gives a use case the result of work that no transaction may wait for, such as reading a blob. At the first call it
// notes the work. The transaction is then rolled back, the work is done, and the use case starts again and gets the result.
// So the name must tell the work from any other, and its result must not depend on when it is done.
func Outside[T any](s *Session, name string, work func(context.Context) (T, error)) (T, error) {
	if done, ok := s.outside.done[name]; ok {
		return done.value.(T), done.err
	}
	if s.outside.wanted == nil {
		s.outside.wanted = map[string]func(context.Context) (any, error){}
	}
	s.outside.wanted[name] = func(ctx context.Context) (any, error) { return work(ctx) }
	var none T
	return none, ErrNotYet
}

// outsideWork is what one request has asked of Outside, by its names.
type outsideWork struct {
	wanted map[string]func(context.Context) (any, error)
	done   map[string]outcome
}

type outcome struct {
	value any
	err   error
}

func (o *outsideWork) do(ctx context.Context) {
	if o.done == nil {
		o.done = map[string]outcome{}
	}
	for name, work := range o.wanted {
		value, err := work(ctx)
		o.done[name] = outcome{value, err}
	}
	o.wanted = nil
}
