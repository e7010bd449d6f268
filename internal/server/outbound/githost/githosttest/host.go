// Package githosttest starts Git hosts on loopback: real Gitea, and stand-ins for GitHub and GitLab. Tests use all three alike.
package githosttest

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loam-iac/loam/internal/server/model"
)

// Owner is the user who owns every repository, and the token.
const Owner = "team"

// outsider is a second user, who may read, fork and comment.
const outsider = "outsider"

// Host is a running Git host. What a test does through a Repository is not counted, and is spared by Fail and RateLimit.
type Host struct {
	// Provider, URL, APIURL and Token are an OAuth client's service-provider, http-url, api-url and oauth-token-string.
	Provider, URL, APIURL, Token string

	site site
	// usersURL is the address at which the test's own users reach the host.
	usersURL string

	mutex        sync.Mutex
	counts       Counts
	failure      int
	limitedUntil time.Time
}

// Counts is what a host has been asked for.
type Counts struct {
	// API counts every request to the API, and NotModified those of them that were answered with 304.
	API, NotModified int
	// Listings counts git's first requests, of which ls-remote and fetch make one each. Fetches counts the packs that were sent.
	Listings, Fetches int
}

// site is what users do on a host's pages.
type site interface {
	create(r *Repository, visibility Visibility)
	open(r *Repository, branch, into string) int
	openFromFork(r *Repository, branch, into string) int
	setClosed(r *Repository, number int, closed bool)
	merge(r *Repository, number int, style MergeStyle) error
	comment(r *Repository, number int, body string)
	requireStatus(r *Repository, branch, context string)
	statuses(r *Repository, sha string) map[string]Status
	comments(r *Repository, number int) []string
	hooks(r *Repository) []string
}

func (h *Host) listen(t testing.TB, handler http.Handler, apiPath string) {
	front, users := httptest.NewServer(h.watch(handler)), httptest.NewServer(handler)
	t.Cleanup(front.Close)
	t.Cleanup(users.Close)
	h.URL, h.APIURL, h.usersURL = front.URL, front.URL+apiPath, users.URL
}

// Connection returns the settings of an OAuth client that has the token.
func (h *Host) Connection() model.ConnectionSettings {
	return model.ConnectionSettings{Provider: h.Provider, BaseURL: h.URL, APIRoot: h.APIURL, Token: h.Token}
}

// TakeCounts returns what has been asked for since it was last called.
func (h *Host) TakeCounts() Counts {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	counts := h.counts
	h.counts = Counts{}
	return counts
}

// Fail has the API answer every request with the status, until it is called with 0. Git goes on working.
func (h *Host) Fail(status int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.failure = status
}

// RateLimit has the API turn every request away until then, in the host's own manner.
func (h *Host) RateLimit(until time.Time) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.limitedUntil = until
}

func (h *Host) turnAway(w http.ResponseWriter, until time.Time) {
	if strings.HasPrefix(h.Provider, "github") {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(until.Add(time.Second-1).Unix(), 10))
		refuse(w, http.StatusForbidden, "API rate limit exceeded")
		return
	}
	w.Header().Set("Retry-After", strconv.Itoa(int((time.Until(until)+time.Second-1)/time.Second)))
	http.Error(w, "Retry later", http.StatusTooManyRequests)
}
