package githosttest

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// AppID is that of the GitHub App, which is installed for every repository of the stand-in.
const AppID = 4711

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
})

// AppKey returns the App's private key, in the form in which GitHub gives it.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

type gitHub struct{}

// StartGitHub starts a stand-in for GitHub Enterprise Server. It takes the token, or AppID with AppKey.
func StartGitHub(t testing.TB) *Host {
	const repository = "/repos/{owner}/{project}"
	h, s := startStandIn(t, "github_enterprise", "/api/v3", gitHub{})
	s.route("GET /user", func(c call) {
		if c.user == botID {
			refuse(c.w, http.StatusForbidden, "Resource not accessible by integration")
			return
		}
		reply(c.w, http.StatusOK, object{"id": c.user})
	})
	s.route("GET "+repository, func(c call) { reply(c.w, http.StatusOK, gitHubRepository(c.project)) })
	s.pullRoutes(repository+"/pulls", "open", func(c call, request *pull) object {
		shown := gitHubPull(c.project, request)
		if c.Header.Get("X-GitHub-Api-Version") >= "2026-03-10" {
			delete(shown, "merge_commit_sha")
		}
		return shown
	})
	s.route("POST "+repository+"/statuses/{sha}", setGitHubStatus)
	s.commentRoutes(repository+"/issues/{number}/comments", "PATCH "+repository+"/issues/comments/{id}", AppID, false)
	s.hookRoutes(repository+"/hooks", "PATCH", func(h *hook) object {
		return object{"id": h.id, "config": object{"url": h.url, "content_type": "json", "secret": "********"}}
	}, fillGitHubHook)

	s.routes.HandleFunc("GET "+repository+"/installation", asApp(func(w http.ResponseWriter, r *http.Request) {
		if s.projects[r.PathValue("owner")+"/"+r.PathValue("project")] == nil {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		reply(w, http.StatusOK, object{"id": 7, "app_id": AppID})
	}))
	s.routes.HandleFunc("POST /app/installations/7/access_tokens", asApp(func(w http.ResponseWriter, _ *http.Request) {
		token := "ghs_" + rand.Text()
		s.tokens[token] = botID
		reply(w, http.StatusCreated, object{"token": token, "expires_at": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})
	}))
	return h
}

func asApp(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.Claims
		token, err := jwt.ParseSigned(bearer(r), []jose.SignatureAlgorithm{jose.RS256})
		if err == nil {
			err = token.Claims(&appKey().PublicKey, &claims)
		}
		if err == nil {
			err = claims.ValidateWithLeeway(jwt.Expected{Issuer: strconv.Itoa(AppID)}, 0)
		}
		if err != nil || claims.IssuedAt == nil || claims.Expiry == nil || time.Until(claims.Expiry.Time()) > 10*time.Minute {
			refuse(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
			return
		}
		next(w, r)
	}
}

func gitHubRepository(p *project) object {
	return object{"id": p.id, "full_name": p.path, "private": p.visibility != Public, "visibility": p.visibility}
}

func gitHubPull(p *project, request *pull) object {
	head := gitHubRepository(p)
	if request.fork {
		head["id"], head["full_name"] = p.headID(request), outsider+strings.TrimPrefix(p.path, Owner)
	}
	trialMerge := strings.Repeat("7", 40)
	shown := object{
		"number": request.number, "state": "open", "merged_at": nil, "merge_commit_sha": cmp.Or(request.mergedAs, trialMerge),
		"head": object{"sha": request.sha, "ref": request.branch, "repo": head},
		"base": object{"ref": request.into, "repo": gitHubRepository(p)},
	}
	if request.closed {
		shown["state"] = "closed"
	}
	if request.mergedAs != "" {
		shown["merged_at"] = "2026-01-02T03:04:05Z"
	}
	return shown
}

func setGitHubStatus(c call) {
	var body struct {
		State, Context, Description string
		URL                         string `json:"target_url"`
	}
	if !c.read(&body) {
		return
	}
	switch sha := c.PathValue("sha"); {
	case !c.project.hasCommit(sha):
		refuse(c.w, http.StatusUnprocessableEntity, "No commit found for SHA: "+sha)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, body.State),
		utf8.RuneCountInString(body.Description) > 140, utf8.RuneCountInString(body.Context) > 255,
		strings.ContainsFunc(body.Context+body.Description, func(c rune) bool { return c > 0xffff }):
		refuse(c.w, http.StatusUnprocessableEntity, "Validation Failed")
	default:
		shown := Status{State: body.State, Description: body.Description, URL: body.URL}
		c.project.statuses = append(c.project.statuses, &status{sha: sha, context: body.Context, Status: shown})
		reply(c.w, http.StatusCreated, object{"state": body.State, "context": body.Context})
	}
}

func fillGitHubHook(c call, h *hook) bool {
	var body struct {
		Events []string
		Config map[string]string
	}
	if !c.read(&body) {
		return false
	}
	if slices.ContainsFunc(c.project.hooks, func(other *hook) bool { return other != h && other.url == body.Config["url"] }) {
		refuse(c.w, http.StatusUnprocessableEntity, "Hook already exists on this repository")
		return false
	}
	// By default GitHub sends a form, which the stand-in does not.
	asJSON := body.Config["content_type"] == "json"
	h.url, h.secret = body.Config["url"], body.Config["secret"]
	h.pushes, h.pulls = asJSON && slices.Contains(body.Events, "push"), asJSON && slices.Contains(body.Events, "pull_request")
	return true
}

func (gitHub) pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (gitHub) event(p *project, request *pull) (string, object) {
	if request == nil {
		return "push", object{"repository": gitHubRepository(p)}
	}
	return "pull_request", object{"repository": gitHubRepository(p), "number": request.number, "pull_request": gitHubPull(p, request)}
}

func (gitHub) sign(header http.Header, event, secret string, body []byte) {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	header.Set("X-GitHub-Event", event)
	header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}
