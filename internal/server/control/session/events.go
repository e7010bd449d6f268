package session

import (
	"context"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Watch calls send for each change in an organization that the caller may hear of, beginning with
// model.ChangedAnything. At each interval it checks the caller's rights again and calls idle.
func (c *Service) Watch(
	ctx context.Context, caller Caller, organization string, interval time.Duration, send func(model.Change) error, idle func() error,
) error {
	changes, unsubscribe := c.Store.Subscribe(func(change model.Change) bool { return change.Organization == organization })
	defer unsubscribe()
	var may rights
	authorise := func(s *Session) error {
		if _, err := s.Organization(organization, model.ReadOrganization); err != nil {
			return err
		}
		may = s.Rights
		return s.RecheckToken()
	}
	err := c.View(ctx, caller, authorise)
	if err == nil {
		err = send(model.Change{Kind: model.ChangedAnything})
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-c.draining:
			return nil
		case <-ticker.C:
			if err = c.View(ctx, caller, authorise); err == nil {
				err = idle()
			}
		case change := <-changes:
			if may.hears(change) {
				err = send(change)
			}
		}
	}
	return err
}

func (r rights) hears(change model.Change) bool {
	switch {
	case change.WorkspaceID != "":
		return r.at(change.Scope).Has(model.ReadWorkspace)
	case change.ProjectID != "":
		return r.at(change.Scope).Has(model.ReadProject)
	default:
		return true
	}
}
