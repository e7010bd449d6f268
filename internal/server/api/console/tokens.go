package console

import (
	"cmp"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

type tokenTable struct{ Tokens []*model.Token }

// tokenOwner is the team in the address, or else the caller's user.
func (r *request) tokenOwner() orgs.TokenOwner {
	if id := r.PathValue("team"); id != "" {
		return orgs.TokenOwner{Kind: model.TokenTeam, ID: id}
	}
	return orgs.TokenOwner{Kind: model.TokenUser, ID: r.frame.Account.ID}
}

// tokens returns nil for the own page of a team's or an organization's token, which has none.
func tokens(r *request, s *session.Session) (*tokenTable, error) {
	owner := r.tokenOwner()
	if owner.Kind == model.TokenUser && !strings.HasPrefix(owner.ID, "user-") {
		return nil, nil
	}
	all, err := orgs.Tokens(s, owner)
	return &tokenTable{all}, err
}

type newToken struct{ Value, Back string }

func createToken(r *request) error {
	// A team's token without a description would replace its last such.
	draft := orgs.TokenDraft{Description: cmp.Or(r.field("description"), "Made in the console")}
	days, err := strconv.ParseUint(cmp.Or(r.field("days"), "0"), 10, 16)
	if err != nil {
		return model.Invalid("days", "a token's life is a number of days")
	}
	made := newToken{Back: path.Dir(r.URL.EscapedPath())}
	if err := r.Update(func(s *session.Session) (err error) {
		if days > 0 {
			draft.ExpiresAt = s.Now.Truncate(time.Second).AddDate(0, 0, int(days))
		}
		if err = r.loadFrame(s); err == nil {
			_, made.Value, err = orgs.CreateToken(s, r.tokenOwner(), draft)
		}
		return err
	}); err != nil {
		return err
	}
	return r.render(http.StatusOK, "newtoken", made)
}
