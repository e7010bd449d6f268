package control

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/store"
)

// driveStacks makes the decisions that Stacks wait for, until ctx ends. All that it goes by is in the
// database, so any server can take over at any point. Expressions are evaluated outside transactions,
// and each Stack has a goroutine of its own, so that a slow one holds nobody up.
func (c *Service) driveStacks(ctx context.Context) {
	changes, unsubscribe := c.store.Subscribe(func(change model.Change) bool { return change.Kind == model.ChangedStackWork })
	defer unsubscribe()
	retry := time.NewTicker(5 * time.Second)
	defer retry.Stop()
	// A Stack is in driving while its goroutine runs, and is true there if it has changed since that began.
	driving, stopped := map[string]bool{}, make(chan string)
	drive := func(id string) {
		if _, driving[id] = driving[id]; driving[id] {
			return
		}
		go func() {
			if err := c.driveStack(ctx, id); err != nil && ctx.Err() == nil && !errors.Is(err, model.ErrNotFound) {
				c.config.Logger.Error("Driving a Stack failed, and will be tried again", "stack", id, "error", err)
			}
			select {
			case stopped <- id:
			case <-ctx.Done():
			}
		}()
	}
	for everything := true; ; {
		if everything {
			var due []string
			_ = c.store.View(ctx, func(tx *store.Tx) (err error) { due, err = tx.DueStacks(); return err }) // The next tick asks again.
			for _, id := range due {
				drive(id)
			}
		}
		everything = false
		select {
		case <-ctx.Done():
			return
		case <-retry.C:
			everything = true
		case change := <-changes:
			if everything = change.Kind == model.ChangedAnything; !everything {
				drive(change.ID)
			}
		case id := <-stopped:
			changed := driving[id]
			if delete(driving, id); changed {
				drive(id)
			}
		}
	}
}

func (c *Service) driveStack(ctx context.Context, id string) error {
	for {
		var queued *model.StackConfiguration
		var due *model.DeploymentRun
		err := c.store.View(ctx, func(tx *store.Tx) (err error) {
			if queued, err = tx.QueuedConfiguration(id); err == nil && queued == nil {
				due, err = tx.DueRun(id)
			}
			return err
		})
		switch {
		case err != nil || (queued == nil && due == nil):
			return err
		case queued != nil:
			err = c.prepareConfiguration(ctx, queued)
		default:
			err = c.advanceDeployment(ctx, due)
		}
		if err != nil {
			return err
		}
	}
}

// evaluating turns a panic in the evaluation of a user's expression into that Stack's own error.
func evaluating(evaluate func() error) (err error) {
	defer func() {
		if recover() != nil {
			// The panic's value is left out, as it may quote a secret.
			err = errors.New("loam could not evaluate the Stack, which is a fault in loam; \"loam stack plan\" shows where")
		}
	}()
	return evaluate()
}

// stackCache keeps the configurations that were read lately. A configuration never changes.
type stackCache struct {
	mu   sync.Mutex
	byID map[string]*config.Stack
}

const cachedStacks = 16

// readStack returns what is wrong with the files as invalid, apart from a failure to get them.
func (c *Service) readStack(ctx context.Context, configurationID string) (stack *config.Stack, invalid, err error) {
	c.stacks.mu.Lock()
	stack = c.stacks.byID[configurationID]
	c.stacks.mu.Unlock()
	if stack != nil {
		return stack, nil, nil
	}
	var archive []byte
	var dir string
	if err := c.View(ctx, theServer, func(s *Session) error {
		configuration, err := s.StackConfiguration(configurationID)
		if err == nil {
			dir = configuration.Directory
			archive, err = s.tx.ReadBlob(configuration.Version.BlobID, 0, MaxArchive)
		}
		return err
	}); err != nil {
		return nil, nil, err
	}
	if invalid := evaluating(func() (err error) { stack, err = config.LoadArchive(bytes.NewReader(archive), dir); return err }); invalid != nil {
		return nil, invalid, nil
	}
	c.stacks.mu.Lock()
	defer c.stacks.mu.Unlock()
	if c.stacks.byID == nil || len(c.stacks.byID) >= cachedStacks {
		c.stacks.byID = map[string]*config.Stack{}
	}
	c.stacks.byID[configurationID] = stack
	return stack, nil, nil
}
