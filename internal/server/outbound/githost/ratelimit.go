package githost

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// usualPause is what GitHub asks for where an answer names no time.
	usualPause = time.Minute
	// The bounds hold against a host whose clock is wrong. GitHub's window is an hour.
	shortestPause = time.Second
	longestPause  = time.Hour
)

// pause tells whether the answer says that a rate limit is used up, which a success can do too.
func (a *answer) pause(now time.Time) (until time.Time, limited bool) {
	usedUp := a.rateLimitHeader("Remaining") == "0"
	retryAfter := a.header.Get("Retry-After")
	secondary := a.status == http.StatusForbidden && bytes.Contains(a.body, []byte("secondary rate limit"))
	toldToWait := retryAfter != "" && (a.status == http.StatusForbidden || a.status == http.StatusServiceUnavailable)
	if !usedUp && !secondary && !toldToWait && a.status != http.StatusTooManyRequests {
		return time.Time{}, false
	}
	wait := usualPause
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		wait = date.Sub(now)
	} else if reset, err := strconv.ParseInt(a.rateLimitHeader("Reset"), 10, 64); err == nil && usedUp {
		wait = time.Unix(reset, 0).Sub(now)
	}
	return now.Add(min(max(wait, shortestPause), longestPause)), true
}

// rateLimitHeader reads GitHub's spelling or GitLab's.
func (a *answer) rateLimitHeader(name string) string {
	return cmp.Or(a.header.Get("X-RateLimit-"+name), a.header.Get("RateLimit-"+name))
}

// pauses has the time until which each account sends nothing.
type pauses struct {
	mutex sync.Mutex
	until map[account]time.Time
}

func (p *pauses) of(a account) time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.until[a]
}

func (p *pauses) add(a account, until, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.until, func(_ account, end time.Time) bool { return end.Before(now) })
	if until.After(p.until[a]) {
		p.until[a] = until
	}
}
