package store

import (
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// ConsoleSessions holds the browsers that have signed in.
var ConsoleSessions = newTable[model.ConsoleSession]("console_sessions", "session", idTaken)

// ConsoleSessionByHash returns nil for a session that is unknown or has expired.
func (tx *Tx) ConsoleSessionByHash(hash string, now time.Time) (*model.ConsoleSession, error) {
	return ConsoleSessions.first(tx, where("hash = ? AND expires_at > ?", hash, now))
}

// DeleteExpiredSessions removes the sessions whose time is up.
func (tx *Tx) DeleteExpiredSessions(now time.Time) error {
	return ConsoleSessions.remove(tx, where("expires_at <= ?", now))
}
