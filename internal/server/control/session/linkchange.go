package session

import (
	"github.com/loam-iac/loam/internal/server/store"
)

// LinkChange says what to do with a list of links.
type LinkChange int

// The ways to change a list of links.
const (
	AddLinks LinkChange = iota
	RemoveLinks
	ReplaceLinks
)

// Apply changes an owner's links.
func (c LinkChange) Apply(s *Session, links store.Links, owner string, targets []string) error {
	switch c {
	case AddLinks:
		return links.Add(s.Tx, owner, targets)
	case RemoveLinks:
		return links.Remove(s.Tx, owner, targets)
	default:
		return links.Replace(s.Tx, owner, targets)
	}
}
