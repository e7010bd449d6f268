package door

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// Limiter holds each client of one server to so many requests in a second. A nil Limiter has no limit.
type Limiter struct {
	perSecond int
	mu        sync.Mutex
	// A client that is idle for a second has a full bucket, so every period the older map is simply dropped.
	current, older map[string]*rate.Limiter
	turned         time.Time
}

const limiterPeriod = 10 * time.Second

// NewLimiter returns nil for a limit of zero.
func NewLimiter(perSecond int) *Limiter {
	if perSecond == 0 {
		return nil
	}
	return &Limiter{perSecond: perSecond}
}

// Announce tells a client the limit, to which go-tfe then keeps.
func (l *Limiter) Announce(w http.ResponseWriter) {
	if l != nil {
		w.Header().Set("X-RateLimit-Limit", strconv.Itoa(l.perSecond))
	}
}

// Admit counts one request of a client, and says in the headers where that leaves it.
func (l *Limiter) Admit(w http.ResponseWriter, client string) error {
	if l == nil {
		return nil
	}
	bucket := l.bucketOf(client)
	admitted, left := bucket.Allow(), max(bucket.Tokens(), 0)
	l.Announce(w)
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(int(left)))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatFloat(1-left/float64(l.perSecond), 'f', 3, 64))
	if admitted {
		return nil
	}
	w.Header().Set("Retry-After", "1")
	return &model.Error{Kind: model.ErrTooFast, Detail: fmt.Sprintf("the server takes %d requests a second from one client", l.perSecond)}
}

func (l *Limiter) bucketOf(client string) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.turned) > limiterPeriod {
		l.older = l.current
		l.current = map[string]*rate.Limiter{}
		l.turned = time.Now()
	}
	if l.current[client] == nil {
		l.current[client] = cmp.Or(l.older[client], rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond))
	}
	return l.current[client]
}

// limitKey is who a request counts against: its token or, if it has no good one, its address. It is
// empty for agents, runs and links, as nothing must hold up a state on its way to the server.
func limitKey(r *http.Request, caller session.Caller, failure error) string {
	switch {
	case caller.Known():
		return caller.ActorTokenID()
	case failure != nil && !errors.Is(failure, model.ErrUnauthorized):
		return ""
	}
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	return address
}
