package githosttest

import (
	"crypto/rand"
	"net/http"
	"os/exec"
	"sync"
	"testing"

	"github.com/loam-iac/loam/test/testtools"
)

// The ids of a stand-in's users.
const (
	ownerID = iota + 1
	outsiderID
	botID
)

// standIn is what the stand-ins for GitHub and GitLab share: repositories on disk, and the rest in memory.
type standIn struct {
	dialect dialect
	routes  *http.ServeMux
	backend string

	mutex    sync.Mutex
	lastID   int64
	projects map[string]*project
	// tokens has the user of each.
	tokens map[string]int64
	// outbox is sent by unlock.
	outbox []*http.Request
}

// dialect is where the two differ, outside their routes.
type dialect interface {
	// pullRef is the ref that follows a pull request's head.
	pullRef(number int) string
	// event returns a webhook's body, for a pull request or, if that is nil, for a push.
	event(p *project, request *pull) (name string, body object)
	sign(header http.Header, event, secret string, body []byte)
}

type project struct {
	id         int64
	path, dir  string
	visibility Visibility
	pulls      []*pull
	comments   []*comment
	statuses   []*status
	pipelines  []*pipeline
	hooks      []*hook
	// required has the context that each branch requires.
	required map[string]string
}

type pull struct {
	number            int
	sha, branch, into string
	fork, closed      bool
	mergedAs          string
	style             MergeStyle
}

type comment struct {
	id, author int64
	number     int
	body       string
}

type status struct {
	Status
	sha, context string
	// pipeline is GitLab's.
	pipeline *pipeline
}

type hook struct {
	id            int64
	url, secret   string
	pushes, pulls bool
}

func startStandIn(t testing.TB, provider, apiPath string, d dialect) (*Host, *standIn) {
	h := &Host{Provider: provider, Token: rand.Text()}
	s := &standIn{
		dialect: d, routes: http.NewServeMux(), backend: testtools.Must(exec.LookPath("git"))(t),
		projects: map[string]*project{}, tokens: map[string]int64{h.Token: ownerID},
	}
	api := http.StripPrefix(apiPath, http.HandlerFunc(s.serveAPI))
	h.site = s
	h.listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isAPI(r) {
			api.ServeHTTP(w, r)
		} else {
			s.serveGit(w, r)
		}
	}), apiPath)
	return h, s
}

func (s *standIn) newID() int64 {
	s.lastID++
	return s.lastID
}
