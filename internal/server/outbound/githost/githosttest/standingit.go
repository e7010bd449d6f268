package githosttest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
)

func (s *standIn) serveGit(w http.ResponseWriter, r *http.Request) {
	path, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
	_, token, _ := r.BasicAuth()
	s.mutex.Lock()
	p, user := s.projects[path], s.tokens[token]
	s.mutex.Unlock()
	pushing := strings.Contains(r.URL.RequestURI(), "git-receive-pack")
	if p == nil {
		http.NotFound(w, r)
		return
	}
	if user == 0 && (pushing || p.visibility != Public) {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "Authentication failed", http.StatusUnauthorized)
		return
	}
	// CGI needs the body's length.
	body, _ := io.ReadAll(r.Body) // git refuses one that is cut short.
	inner := r.Clone(r.Context())
	inner.URL.Path = "/" + rest
	inner.Body, inner.ContentLength, inner.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := cgi.Handler{Path: s.backend, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + p.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + Owner, "GIT_CONFIG_GLOBAL=" + os.DevNull,
	}}
	answer := httptest.NewRecorder()
	backend.ServeHTTP(answer, inner)
	if pushing && r.Method == http.MethodPost {
		s.mutex.Lock()
		err := s.pushed(p)
		s.unlock()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	replay(w, answer)
}

// pushed moves the open pull requests with their branches.
func (s *standIn) pushed(p *project) error {
	s.announce(p, nil)
	for _, request := range p.pulls {
		if request.closed || request.fork {
			continue
		}
		// A branch that has been deleted has no head.
		if head, _ := git(p.dir, "rev-parse", "--verify", "refs/heads/"+request.branch); head != "" && head != request.sha {
			if err := s.moveHead(p, request, head); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *standIn) moveHead(p *project, request *pull, sha string) error {
	request.sha = sha
	s.announce(p, request)
	_, err := git(p.dir, "update-ref", s.dialect.pullRef(request.number), sha)
	return err
}
