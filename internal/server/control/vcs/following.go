package vcs

import (
	"cmp"
	"context"
	"strings"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

// FollowRepository listens for changes to a workspace, and starts over when its repository or branch is another.
func FollowRepository(s *session.Session, change session.WorkspaceChange) error {
	before, w := change.Before, change.After
	if before != nil && before.Repository != nil && w.Repository != nil && *before.Repository == *w.Repository {
		return nil
	}
	return followRepository(s, w)
}

// followRepository forgets what was seen of the repository, and has it looked at.
func followRepository(s *session.Session, w *model.Workspace) error {
	if err := store.Watches.Delete(s.Tx, w.ID); err != nil || w.Repository == nil {
		return err
	}
	if err := orgs.CheckConnection(trusted.Of(s), w.Organization, w.Repository.TokenID); err != nil {
		return err
	}
	if err := store.Watches.Insert(s.Tx, &model.Watch{ID: w.ID}); err != nil {
		return err
	}
	return s.Tx.Enqueue(pollWork{WorkspaceID: w.ID})
}

var errBadSignature = model.Unauthorized("the webhook is not signed with the OAuth client's secret")

// ReceiveWebhook has the server look at once at the repository that a Git host reports on.
func ReceiveWebhook(ctx context.Context, c *session.Service, connectionID string, hook outbound.Webhook) error {
	var connection *model.Connection
	if err := c.View(ctx, session.TheServer, func(s *session.Session) error {
		keys, err := orgs.ConnectionKeys(trusted.Of(s), connectionID)
		if err != nil || !hook.SignedWith(keys.WebhookSecret) {
			return cmp.Or(err, errBadSignature)
		}
		connection, err = store.Connections.Get(s.Tx, connectionID)
		return err
	}); err != nil {
		return err
	}
	identifier, pullRequest, err := hook.Read()
	if err != nil {
		return err
	}
	return c.UpdateUnder(ctx, session.TheServer, store.NoRoot, func(s *session.Session) error {
		return eachFollower(s, func(tokenID, followed string, work river.JobArgs) error {
			if tokenID != connection.TokenID || !strings.EqualFold(model.RepositoryName(followed), identifier) {
				return nil
			}
			if poll, ok := work.(pollWork); ok {
				poll.Prompted, poll.PullRequest = true, pullRequest
				work = poll
			}
			return s.Tx.Enqueue(work)
		})
	})
}

// eachFollower calls visit with each workspace's and each module's repository, and the work that looks at it.
func eachFollower(s *session.Session, visit func(tokenID, identifier string, work river.JobArgs) error) error {
	workspaces, err := s.Tx.WorkspacesWithRepository()
	if err != nil {
		return err
	}
	for _, w := range workspaces {
		if err := visit(w.Repository.TokenID, w.Repository.Identifier, pollWork{WorkspaceID: w.ID}); err != nil {
			return err
		}
	}
	modules, err := s.Tx.ModulesWithRepository()
	if err != nil {
		return err
	}
	for _, m := range modules {
		if err := visit(m.Repository.TokenID, m.Repository.Identifier, registry.TagWork{ModuleID: m.ID}); err != nil {
			return err
		}
	}
	return nil
}

// FetchStack looks at a Stack's repository now, and plans its head even if that has been planned before.
func FetchStack(s *session.Session, id string) (*model.Workspace, error) {
	stack, err := s.Stack(id, model.ApplyRuns)
	if err != nil {
		return nil, err
	}
	if stack.Repository == nil {
		return nil, model.Invalid("vcs-repo", "the Stack has no repository")
	}
	if err := s.Audit("fetch", stack); err != nil {
		return nil, err
	}
	return stack, followRepository(s, stack)
}
