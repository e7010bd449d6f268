// Package door holds what all of the server's HTTP routes share: who calls, how a body is read, and
// how an answer or an error is written.
package door

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/control/session"
)

// Door adds routes to a server.
type Door struct {
	Service *session.Service
	Mux     *http.ServeMux
	Logger  *slog.Logger
	// ExternalURL is the server's address in links. If it is empty, each request's own host is.
	ExternalURL string
	Limiter     *Limiter
}

// Handle adds a route that takes a bearer token. The route is a method and a path below the prefix.
func (d Door) Handle(prefix, route string, handle func(*Call) error) {
	d.handle(prefix, route, handle, func(r *http.Request) (session.Caller, error) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		return d.Service.Authenticate(r.Context(), strings.TrimSpace(token))
	})
}

// HandleLink adds a route whose {link} is a signed link.
func (d Door) HandleLink(prefix, route string, handle func(*Call) error) {
	d.handle(prefix, route, handle, func(r *http.Request) (session.Caller, error) {
		return d.Service.AuthenticateLink(r.PathValue("link"))
	})
}

// HandleAnonymous adds a route whose use case finds out for itself who calls.
func (d Door) HandleAnonymous(prefix, route string, handle func(*Call) error) {
	d.handle(prefix, route, handle, func(*http.Request) (session.Caller, error) { return session.Caller{}, nil })
}

func (d Door) handle(prefix, route string, handle func(*Call) error, identify func(*http.Request) (session.Caller, error)) {
	method, path, _ := strings.Cut(route, " ")
	d.Mux.HandleFunc(method+" "+prefix+path, func(w http.ResponseWriter, r *http.Request) {
		caller, err := identify(r)
		if key := limitKey(r, caller, err); key != "" {
			err = cmp.Or(d.Limiter.Admit(w, key), err)
		}
		if err == nil {
			if origin := r.Header.Get(loamapi.OriginHeader); len(origin) <= 200 && utf8.ValidString(origin) {
				caller.Origin = origin
			}
			err = handle(d.NewCall(w, r, caller))
		}
		if err != nil {
			d.Fail(w, r, err)
		}
	})
}

// NewCall returns a request as the routes take it.
func (d Door) NewCall(w http.ResponseWriter, r *http.Request, caller session.Caller) *Call {
	return &Call{Request: r, Response: w, Service: d.Service, Caller: caller, BaseURL: cmp.Or(d.ExternalURL, "https://"+r.Host)}
}
