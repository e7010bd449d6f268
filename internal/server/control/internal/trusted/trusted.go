// Package trusted marks the functions that check no rights, because their callers have. Such a function takes one of
// these types, which only the packages under control can import, so no route can call it.
package trusted

import "github.com/loam-iac/loam/internal/server/control/session"

// Session is a session whose caller is known to have the right to what follows.
type Session struct{ *session.Session }

// Of vouches for a session.
func Of(s *session.Session) Session { return Session{s} }

// Service is the service, on behalf of a caller who is known to have the right to what follows.
type Service struct{ *session.Service }

// ServiceOf vouches for the use of a service.
func ServiceOf(c *session.Service) Service { return Service{c} }
