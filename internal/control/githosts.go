package control

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/outbound"
	"github.com/loam-iac/loam/internal/store"
)

// gitHost is a connection with its secrets.
type gitHost struct {
	*model.Connection
	keys *model.ConnectionKeys
}

func (s *Session) gitHost(tokenID string) (*gitHost, error) {
	connection, err := s.tx.ConnectionByToken(tokenID)
	if err != nil {
		return nil, err
	}
	keys, err := s.connectionKeys(connection.ID)
	return &gitHost{connection, keys}, err
}

// connectionKeys returns empty ones for a connection that has none.
func (s *Session) connectionKeys(id string) (*model.ConnectionKeys, error) {
	keys, err := store.ConnectionKeys.Get(s.tx, id)
	if errors.Is(err, model.ErrNotFound) {
		return &model.ConnectionKeys{ID: id}, nil
	}
	return keys, err
}

func (s *Session) saveConnectionKeys(keys *model.ConnectionKeys) error {
	return cmp.Or(store.ConnectionKeys.Delete(s.tx, keys.ID), store.ConnectionKeys.Insert(s.tx, keys))
}

// visit looks at one of a host's repositories. The key that an SSH host shows the first time is the only one taken after.
func (c *Service) visit(ctx context.Context, host *gitHost, repository model.Repository, look func(*outbound.Remote) error) error {
	remote := c.config.Outbound.Remote(host.ConnectionSettings, host.keys.ConnectionKeySettings, repository)
	defer remote.Close()
	failure := look(remote)
	seen := remote.KnownHosts()
	if host.keys.KnownHosts != "" || seen == "" {
		return failure
	}
	return cmp.Or(failure, c.Update(ctx, theServer, func(s *Session) error {
		keys, err := s.connectionKeys(host.ID)
		if err != nil {
			return err
		}
		keys.KnownHosts = cmp.Or(keys.KnownHosts, seen)
		return s.saveConnectionKeys(keys)
	}))
}

var errBadSignature = model.Unauthorized("the webhook is not signed with the OAuth client's secret")

// ReceiveWebhook has the server look at once at the repository that a Git host reports on.
func (c *Service) ReceiveWebhook(ctx context.Context, connectionID string, hook Webhook) error {
	var connection *model.Connection
	if err := c.View(ctx, theServer, func(s *Session) error {
		keys, err := s.connectionKeys(connectionID)
		if err != nil || !hook.SignedWith(keys.WebhookSecret) {
			return cmp.Or(err, errBadSignature)
		}
		connection, err = store.Connections.Get(s.tx, connectionID)
		return err
	}); err != nil {
		return err
	}
	identifier, pullRequest, err := hook.Read()
	if err != nil {
		return err
	}
	return c.Update(ctx, theServer, func(s *Session) error {
		return s.eachFollower(func(tokenID, followed string, work river.JobArgs) error {
			if tokenID != connection.TokenID || !strings.EqualFold(model.RepositoryName(followed), identifier) {
				return nil
			}
			if poll, ok := work.(pollWork); ok {
				poll.Prompted, poll.PullRequest = true, pullRequest
				work = poll
			}
			return s.tx.Enqueue(work)
		})
	})
}

// eachFollower calls visit with each workspace's and each module's repository, and the work that looks at it.
func (s *Session) eachFollower(visit func(tokenID, identifier string, work river.JobArgs) error) error {
	workspaces, err := s.tx.WorkspacesWithRepository()
	for _, w := range workspaces {
		err = cmp.Or(err, visit(w.Repository.TokenID, w.Repository.Identifier, pollWork{WorkspaceID: w.ID}))
	}
	if err != nil {
		return err
	}
	modules, err := s.tx.ModulesWithRepository()
	for _, m := range modules {
		err = cmp.Or(err, visit(m.Repository.TokenID, m.Repository.Identifier, tagWork{ModuleID: m.ID}))
	}
	return err
}
