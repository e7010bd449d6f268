package orgs

import (
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// Account returns the caller as a user.
func Account(s *session.Session) (*model.User, error) {
	if s.ActorID() == "" {
		return nil, store.Users.NotFound()
	}
	return s.Actor(s.ActorID())
}

// UpdateAccount changes the caller's own user.
func UpdateAccount(s *session.Session, edit session.Edit[model.UserSettings]) (*model.User, error) {
	user, err := store.Users.Get(s.Tx, s.Caller.Token().UserID)
	if err != nil {
		return nil, err
	}
	email := user.Email
	if err := session.Validated(&user.UserSettings, edit); err != nil {
		return nil, err
	}
	// Invitations go by address, and nothing here could prove that another one is the caller's.
	if user.Email != email && !s.Rights.IsAdmin {
		return nil, model.Invalid("email", "email cannot be changed; have the new address invited instead")
	}
	return user, session.Update(s, store.Users, user)
}

// userWithEmail returns the user who has an address, and makes one if nobody has.
func userWithEmail(s *session.Session, email string) (*model.User, error) {
	if err := model.ValidEmail("email", email); err != nil {
		return nil, err
	}
	user, err := s.Tx.UserByEmail(email)
	if err != nil || user != nil {
		return user, err
	}
	user = &model.User{ID: model.NewID("user"), UserSettings: model.UserSettings{Username: email, Email: email}}
	return user, store.Users.Insert(s.Tx, user)
}
