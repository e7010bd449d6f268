package orgs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// SignInVerified opens a session for the person whose address and groups an identity provider has vouched for.
// They join each team that names one of the groups, and leave each that names another.
func SignInVerified(ctx context.Context, c *session.Service, email string, groups []string) (secret string, err error) {
	// Addresses match in any case, and some other letters have an ASCII one as their lower case.
	if strings.ContainsFunc(email, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "", model.Unauthorized("single sign-on takes only email addresses in ASCII")
	}
	err = c.Update(ctx, session.Caller{}, func(s *session.Session) error {
		teams, err := s.Tx.TeamsWithSSOGroup()
		if err != nil {
			return err
		}
		user, err := s.Tx.UserByEmail(email)
		switch {
		case err != nil:
			return err
		case user != nil && user.ID == model.AdminUserID:
			return model.Unauthorized("this is the administrator's address, and the administrator signs in only with a token")
		case user == nil && !slices.ContainsFunc(teams, func(t *model.Team) bool { return slices.Contains(groups, t.SSOGroup) }):
			return model.Unauthorized("none of your groups belongs to a team here; ask an owner to name one in a team, or to invite your address")
		}
		if user, err = userWithEmail(s, email); err != nil {
			return err
		}
		s.ActAs(user.ID, "single sign-on")
		if err := followGroups(s, user, teams, groups); err != nil {
			return err
		}
		if err := s.AuditIn("", "sign_in", user); err != nil {
			return err
		}
		secret, err = s.OpenSession(model.ConsoleSession{UserID: user.ID}, session.SessionLife)
		return err
	})
	return secret, err
}

func followGroups(s *session.Session, user *model.User, teams []*model.Team, groups []string) error {
	before, err := s.Tx.TeamsOfUser(user.ID)
	if err != nil {
		return err
	}
	var left []*model.Membership
	for _, team := range teams {
		belongs := slices.Contains(groups, team.SSOGroup)
		if belongs == slices.ContainsFunc(before, func(t *model.Team) bool { return t.ID == team.ID }) {
			continue
		}
		m, err := s.Tx.MembershipOf(team.Organization, user.ID)
		if errors.Is(err, model.ErrNotFound) {
			m = &model.Membership{ID: model.NewID("ou"), Organization: team.Organization, UserID: user.ID, CreatedAt: s.Now}
			err = store.Memberships.Insert(s.Tx, m)
		}
		if err != nil {
			return err
		}
		change, action := session.AddLinks, "add_members"
		if !belongs {
			change = session.RemoveLinks
			action = "remove_members"
			left = append(left, m)
		}
		if err := change.Apply(s, store.TeamMembers, team.ID, []string{m.ID}); err != nil {
			return err
		}
		if err := s.AuditIn(team.Organization, action, team.Subject().Named(team.Name+": "+user.Username)); err != nil {
			return err
		}
	}
	// A membership alone still reads the registry, so it goes with its last team.
	after, err := s.Tx.TeamsOfUser(user.ID)
	if err != nil {
		return err
	}
	for _, m := range left {
		if slices.ContainsFunc(after, func(t *model.Team) bool { return t.Organization == m.Organization }) {
			continue
		}
		if err := store.Memberships.Delete(s.Tx, m.ID); err != nil {
			return err
		}
	}
	return nil
}
