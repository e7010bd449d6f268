package orgs

import (
	"cmp"
	"context"
	"errors"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

// GitHost is a connection with its secrets.
type GitHost struct {
	*model.Connection
	keys *model.ConnectionKeys
}

// GitHostOf returns the connection that has this OAuth token, with its keys.
func GitHostOf(s trusted.Session, tokenID string) (*GitHost, error) {
	connection, err := s.Tx.ConnectionByToken(tokenID)
	if err != nil {
		return nil, err
	}
	keys, err := ConnectionKeys(s, connection.ID)
	return &GitHost{connection, keys}, err
}

// ConnectionKeys returns empty ones for a connection that has none.
func ConnectionKeys(s trusted.Session, id string) (*model.ConnectionKeys, error) {
	keys, err := store.ConnectionKeys.Get(s.Tx, id)
	if errors.Is(err, model.ErrNotFound) {
		return &model.ConnectionKeys{ID: id}, nil
	}
	return keys, err
}

// Visit looks at one of a host's repositories. The key that an SSH host shows the first time is the only one taken after.
func Visit(ctx context.Context, c trusted.Service, host *GitHost, repository model.Repository, look func(*outbound.Remote) error) error {
	remote := c.Config.Outbound.Remote(host.ConnectionSettings, host.keys.ConnectionKeySettings, repository)
	defer remote.Close()
	failure := look(remote)
	seen := remote.KnownHosts()
	if host.keys.KnownHosts != "" || seen == "" {
		return failure
	}
	// The key is kept even if the look failed.
	saved := c.Update(ctx, session.TheServer, func(s *session.Session) error {
		keys, err := ConnectionKeys(trusted.Of(s), host.ID)
		if err != nil {
			return err
		}
		keys.KnownHosts = cmp.Or(keys.KnownHosts, seen)
		return store.ConnectionKeys.Put(s.Tx, keys)
	})
	return cmp.Or(failure, saved)
}
