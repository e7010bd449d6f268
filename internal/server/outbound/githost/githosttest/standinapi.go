package githosttest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
)

// serveAPI gives each GET an ETag of its body, as both hosts do.
func (s *standIn) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.unlock()
	answer := httptest.NewRecorder()
	s.routes.ServeHTTP(answer, r)
	if r.Method == http.MethodGet && answer.Code == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer.Body.Bytes()))
		answer.Header().Set("ETag", tag)
		if r.Header.Get("If-None-Match") == tag {
			answer.Code = http.StatusNotModified
			answer.Body.Reset()
		}
	}
	replay(w, answer)
}

// call is a request by a known user, about a project if its route names one.
type call struct {
	*http.Request
	w       http.ResponseWriter
	user    int64
	project *project
}

func (s *standIn) route(pattern string, handle func(call)) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		path := r.PathValue("project")
		if owner := r.PathValue("owner"); owner != "" {
			path = owner + "/" + path
		}
		c := call{Request: r, w: w, user: s.tokens[bearer(r)], project: s.projects[path]}
		switch {
		case c.user == 0:
			refuse(w, http.StatusUnauthorized, "Bad credentials")
		case path != "" && c.project == nil:
			c.notFound()
		default:
			handle(c)
		}
	})
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (c call) notFound() { refuse(c.w, http.StatusNotFound, "Not Found") }

func (c call) number(name string) int {
	number, _ := strconv.Atoi(c.PathValue(name)) // Nothing has the number 0.
	return number
}

// read returns false if it has refused the body.
func (c call) read(body any) bool {
	err := json.NewDecoder(c.Body).Decode(body)
	if err != nil {
		refuse(c.w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

// page answers with a part of a list, and names the next as both hosts do.
func (c call) page(items []object) {
	query := c.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size <= 0 {
		size = 20
	}
	page, size = max(page, 1), min(size, 100)
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		path, _, _ := strings.Cut(c.RequestURI, "?")
		c.w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, path, query.Encode()))
		c.w.Header().Set("X-Next-Page", query.Get("page"))
	}
	reply(c.w, http.StatusOK, append([]object{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...))
}

// withPull refuses a call whose route names no pull request.
func withPull(handle func(call, *pull)) func(call) {
	return func(c call) {
		if number := c.number("number"); number >= 1 && number <= len(c.project.pulls) {
			handle(c, c.project.pulls[number-1])
		} else {
			c.notFound()
		}
	}
}

// withHook refuses a call whose route names no webhook.
func withHook(handle func(call, *hook)) func(call) {
	return func(c call) {
		if i := slices.IndexFunc(c.project.hooks, func(h *hook) bool { return h.id == int64(c.number("id")) }); i >= 0 {
			handle(c, c.project.hooks[i])
		} else {
			c.notFound()
		}
	}
}

// commentJSON has the fields of both hosts.
func commentJSON(c *comment, appID int64) object {
	user, shown := object{"id": c.author, "type": "User"}, object{"id": c.id, "body": c.body}
	if c.author == botID {
		user["type"], shown["performed_via_github_app"] = "Bot", object{"id": appID}
	}
	shown["user"], shown["author"] = user, user
	return shown
}

// commentRoutes adds the routes of comments, in which the hosts differ by their paths. GitLab lists the newest first unless told otherwise.
func (s *standIn) commentRoutes(list, edit string, appID int64, newestFirst bool) {
	s.route("GET "+list, withPull(func(c call, request *pull) {
		var shown []object
		for _, found := range c.project.comments {
			if found.number == request.number {
				shown = append(shown, commentJSON(found, appID))
			}
		}
		if newestFirst && c.URL.Query().Get("sort") != "asc" {
			slices.Reverse(shown)
		}
		c.page(shown)
	}))
	s.route("POST "+list, withPull(func(c call, request *pull) {
		var body struct{ Body string }
		if c.read(&body) {
			created := &comment{id: s.newID(), author: c.user, number: request.number, body: body.Body}
			c.project.comments = append(c.project.comments, created)
			reply(c.w, http.StatusCreated, commentJSON(created, appID))
		}
	}))
	s.route(edit, func(c call) {
		var body struct{ Body string }
		if i := slices.IndexFunc(c.project.comments, func(found *comment) bool { return found.id == int64(c.number("id")) }); i < 0 {
			c.notFound()
		} else if c.read(&body) {
			c.project.comments[i].body = body.Body
			reply(c.w, http.StatusOK, commentJSON(c.project.comments[i], appID))
		}
	})
}

// hookRoutes adds the routes of webhooks. fill returns false if it has refused the call.
func (s *standIn) hookRoutes(path, editMethod string, show func(*hook) object, fill func(call, *hook) bool) {
	s.route("GET "+path, func(c call) {
		var shown []object
		for _, h := range c.project.hooks {
			shown = append(shown, show(h))
		}
		c.page(shown)
	})
	s.route("POST "+path, func(c call) {
		if created := (&hook{id: s.newID()}); fill(c, created) {
			c.project.hooks = append(c.project.hooks, created)
			reply(c.w, http.StatusCreated, show(created))
		}
	})
	s.route(editMethod+" "+path+"/{id}", withHook(func(c call, h *hook) {
		if fill(c, h) {
			reply(c.w, http.StatusOK, show(h))
		}
	}))
	s.route("DELETE "+path+"/{id}", withHook(func(c call, h *hook) {
		c.project.hooks = slices.DeleteFunc(c.project.hooks, func(other *hook) bool { return other == h })
		c.w.WriteHeader(http.StatusNoContent)
	}))
}

// pullRoutes adds the routes of pull requests, which are listed newest first.
func (s *standIn) pullRoutes(path, openState string, show func(call, *pull) object) {
	s.route("GET "+path, func(c call) {
		var shown []object
		for _, request := range slices.Backward(c.project.pulls) {
			if !request.closed || c.URL.Query().Get("state") != openState {
				shown = append(shown, show(c, request))
			}
		}
		c.page(shown)
	})
	s.route("GET "+path+"/{number}", withPull(func(c call, request *pull) { reply(c.w, http.StatusOK, show(c, request)) }))
}
