package session

import (
	"errors"
	"strings"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// ActorID is the id of the user, team or organization's token that acts, and empty for anyone else.
func (s *Session) ActorID() string { return s.Caller.token.ActorID() }

// Actor returns whoever an entity that the caller has read names as its creator, approver or holder: a user,
// or the user that stands for a team or an organization's token.
func (s *Session) Actor(id string) (user *model.User, err error) {
	user = &model.User{ID: id}
	switch kind, _, _ := strings.Cut(id, "-"); kind {
	case "team":
		var team *model.Team
		if team, err = store.Teams.Get(s.Tx, id); err == nil {
			user.Username = "api-team_" + team.Name
		}
	case "at":
		var token *model.Token
		if token, err = store.Tokens.Get(s.Tx, id); err == nil {
			user.Username = "api-org-" + token.Organization
		}
	default:
		user, err = store.Users.Get(s.Tx, id)
	}
	if errors.Is(err, model.ErrNotFound) {
		return &model.User{ID: id, UserSettings: model.UserSettings{Username: "deleted"}}, nil
	}
	return user, err
}

// NameOf is the username of an Actor, and empty for an empty id, which stands for the server.
func (s *Session) NameOf(actorID string) (string, error) {
	if actorID == "" {
		return "", nil
	}
	user, err := s.Actor(actorID)
	if err != nil {
		return "", err
	}
	return user.Username, nil
}
