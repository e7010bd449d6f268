package control

import (
	"time"

	"github.com/loam-iac/loam/internal/identity"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// issue stores a token and returns its value, which is not kept.
func (s *Session) issue(token *model.Token) (string, error) {
	value := identity.NewToken()
	token.ID, token.Hash, token.CreatedAt = model.NewID("at"), identity.HashToken(value), s.now
	return value, store.Tokens.Insert(s.tx, token)
}

// TokenOwner names a team or an agent pool. One of its fields is set.
type TokenOwner struct {
	TeamID string
	PoolID string
}

// TokenDraft is a token as a client asks for it.
type TokenDraft struct {
	Description string    `json:"description"`
	ExpiresAt   time.Time `json:"expired-at"`
}

// mayManageTokens leaves a team's tokens to the organization's owners, as a token has all of its
// team's rights. It returns the pool, if the owner is one.
func (s *Session) mayManageTokens(owner TokenOwner) (*model.AgentPool, error) {
	if owner.PoolID != "" {
		return s.pool(owner.PoolID, model.ManageAgentPools)
	}
	_, err := s.team(owner.TeamID, model.OwnOrganization)
	return nil, err
}

func (s *Session) changeTokens(owner TokenOwner) error {
	pool, err := s.mayManageTokens(owner)
	if err == nil && pool != nil {
		s.notifyPool(pool)
	}
	return err
}

// Tokens lists an owner's tokens.
func (s *Session) Tokens(owner TokenOwner) ([]*model.Token, error) {
	if _, err := s.mayManageTokens(owner); err != nil {
		return nil, err
	}
	return s.tx.TokensOf(owner.TeamID + owner.PoolID)
}

// Token returns a team's or a pool's token.
func (s *Session) Token(id string) (*model.Token, error) {
	token, err := store.Tokens.Get(s.tx, id)
	if err != nil {
		return nil, err
	}
	_, err = s.mayManageTokens(TokenOwner{TeamID: token.TeamID, PoolID: token.PoolID})
	return token, err
}

// SoleTeamToken returns a team's one token without a description.
func (s *Session) SoleTeamToken(teamID string) (*model.Token, error) {
	tokens, err := s.Tokens(TokenOwner{TeamID: teamID})
	if err != nil {
		return nil, err
	}
	for _, token := range tokens {
		if token.Description == "" {
			return token, nil
		}
	}
	return nil, store.Tokens.NotFound()
}

// CreateToken makes a token and returns its value. A team's token without a description replaces the last such.
func (s *Session) CreateToken(owner TokenOwner, draft TokenDraft) (*model.Token, string, error) {
	if err := s.changeTokens(owner); err != nil {
		return nil, "", err
	}
	if err := model.ValidText("description", draft.Description); err != nil {
		return nil, "", err
	}
	token := &model.Token{Kind: model.TokenAgent, TeamID: owner.TeamID, PoolID: owner.PoolID, Description: draft.Description, ExpiresAt: draft.ExpiresAt}
	if token.Expired(s.now) {
		return nil, "", model.Invalid("expired-at", "expired-at is in the past")
	}
	if owner.TeamID != "" {
		token.Kind = model.TokenTeam
		if last, err := s.SoleTeamToken(owner.TeamID); err == nil && draft.Description == "" {
			if err := store.Tokens.Delete(s.tx, last.ID); err != nil {
				return nil, "", err
			}
		}
	}
	value, err := s.issue(token)
	return token, value, err
}

// DeleteToken revokes a token. An agent that used it still finishes the job that it has.
func (s *Session) DeleteToken(id string) error {
	token, err := store.Tokens.Get(s.tx, id)
	if err != nil {
		return err
	}
	if err := s.changeTokens(TokenOwner{TeamID: token.TeamID, PoolID: token.PoolID}); err != nil {
		return err
	}
	return store.Tokens.Delete(s.tx, id)
}
