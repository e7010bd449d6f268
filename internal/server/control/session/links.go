package session

import (
	"time"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
)

// The purposes of a signed link.
const (
	LinkLog                 = "log"
	LinkState               = "state"
	LinkStateJSON           = "state-json"
	LinkUploadState         = "put-state"
	LinkUploadStateJSON     = "put-state-json"
	LinkUploadConfiguration = "put-configuration"
	LinkUploadPolicies      = "put-policies"
	LinkModule              = "module"
	LinkUploadModule        = "put-module"
)

// LinkLife is how long a signed link works.
const LinkLife = 15 * time.Minute

// ErrBadLink does not say which it is.
var ErrBadLink = model.Unauthorized("the link is wrong or has expired; read the object again for a new one")

// Sign returns a link that lets whoever holds it do one thing to one object, for LinkLife.
func (s *Session) Sign(purpose, id string) string {
	return signing.Link{Purpose: purpose, ID: id, ExpiresAt: s.Now.Add(LinkLife)}.Sign(s.Service.Store.SigningKey())
}

// AuthenticateLink finds the caller that holds a signed link.
func (c *Service) AuthenticateLink(signed string) (Caller, error) {
	link, ok := signing.ParseLink(c.Store.SigningKey(), signed)
	// A log's link lasts as long as its job does, which ReadLog looks up.
	if !ok || (link.Purpose != LinkLog && c.Now().After(link.ExpiresAt)) {
		return Caller{}, ErrBadLink
	}
	return Caller{link: link}, nil
}

// ReadsLog tells whether the caller holds the link of a log.
func (c Caller) ReadsLog() bool { return c.link.Purpose == LinkLog }

// LinkedType is the media type of what the caller's link lets it download.
func (c Caller) LinkedType() string {
	if c.link.Purpose == LinkModule {
		return "application/gzip"
	}
	return "application/json"
}
