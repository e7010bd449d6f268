package stacks

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Drive makes the decisions that Stacks wait for, until ctx ends. All that it goes by is in the
// database, so any server can take over at any point. Expressions are evaluated outside transactions,
// and each Stack has a goroutine of its own, so that a slow one holds only one of the evaluators.
func Drive(ctx context.Context, c trusted.Service) {
	changes, unsubscribe := c.Store.Subscribe(func(change model.Change) bool { return change.Kind == model.ChangedStackWork })
	defer unsubscribe()
	// The queue gives a Stack to one goroutine at a time, and once more if it changes meanwhile.
	queue := workqueue.NewTyped[string]()
	defer queue.ShutDown()
	go driveQueued(ctx, c.Service, queue)
	retry := time.NewTicker(5 * time.Second)
	defer retry.Stop()
	queueDueStacks(ctx, c.Service, queue)
	for {
		select {
		case <-ctx.Done():
			return
		case <-retry.C:
			queueDueStacks(ctx, c.Service, queue)
		case change := <-changes:
			if change.Kind == model.ChangedAnything {
				queueDueStacks(ctx, c.Service, queue)
			} else {
				queue.Add(change.ID)
			}
		}
	}
}

func queueDueStacks(ctx context.Context, c *session.Service, queue *workqueue.Typed[string]) {
	// After a failure the next tick asks again.
	_ = c.Store.View(ctx, func(tx *store.Tx) error {
		due, err := tx.DueStacks()
		for _, id := range due {
			queue.Add(id)
		}
		return err
	})
}

func driveQueued(ctx context.Context, c *session.Service, queue *workqueue.Typed[string]) {
	for {
		id, closed := queue.Get()
		if closed {
			return
		}
		go func() {
			defer queue.Done(id)
			if err := driveStack(ctx, c, id); err != nil && ctx.Err() == nil && !errors.Is(err, model.ErrNotFound) {
				c.Config.Logger.Error("Driving a Stack failed, and will be tried again", "stack", id, "error", err)
			}
		}()
	}
}

func driveStack(ctx context.Context, c *session.Service, id string) error {
	for {
		var queued *model.StackConfiguration
		var due *model.DeploymentRun
		err := c.Store.View(ctx, func(tx *store.Tx) (err error) {
			if queued, err = tx.QueuedConfiguration(id); err == nil && queued == nil {
				due, err = tx.DueRun(id)
			}
			return err
		})
		switch {
		case err != nil || (queued == nil && due == nil):
			return err
		case queued != nil:
			err = prepareConfiguration(ctx, c, queued)
		default:
			err = advanceDeployment(ctx, c, due)
		}
		if err != nil {
			return err
		}
	}
}
