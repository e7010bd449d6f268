package session

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/loam-iac/loam/internal/server/store"
)

// leaseTerm is how long a server that has died keeps others from its work.
const leaseTerm = 30 * time.Second

// ErrBusy means that another, on this server or any other, is doing the work.
var ErrBusy = errors.New("the work is under way elsewhere")

// Alone does long work that has a name, and that no transaction can guard since it calls other hosts. The work's context
// ends if its lease is lost.
func (c *Service) Alone(ctx context.Context, name string, work func(context.Context) error) error {
	holder := rand.Text()
	take := func(ctx context.Context) error {
		return c.Store.UpdateUnder(ctx, store.NoRoot, func(tx *store.Tx) error {
			taken, err := tx.TakeLease(name, holder, c.Now(), c.Now().Add(leaseTerm))
			if err == nil && !taken {
				return ErrBusy
			}
			return err
		})
	}
	if err := take(ctx); err != nil {
		return err
	}
	leased, end := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for {
			select {
			case <-leased.Done():
				return
			case <-time.After(leaseTerm / 3):
			}
			inTime, cancel := context.WithTimeout(leased, leaseTerm/2)
			if err := take(inTime); err != nil {
				end(err)
			}
			cancel()
		}
	}()
	err := work(leased)
	end(nil)
	<-renewed
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTerm/3)
	defer cancel()
	return errors.Join(err, c.Store.UpdateUnder(ending, store.NoRoot, func(tx *store.Tx) error { return tx.EndLease(name, holder) }))
}
