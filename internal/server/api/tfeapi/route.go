package tfeapi

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// route is a method and a path, and what answers them. All but a few are made by one, paged or
// action, and so run in one transaction: a read for GET, and otherwise a write.
type route struct {
	pattern string
	serve   func(*door.Call) error
}

// after answers only once a step outside the route's transaction has succeeded.
func (r route) after(step func(*door.Call) error) route {
	return route{r.pattern, func(c *door.Call) error {
		if err := step(c); err != nil {
			return err
		}
		return r.serve(c)
	}}
}

// encoder shows an entity as a resource.
type encoder[T any] func(*request, *T) (resource, error)

// one answers with the entity that a use case returns.
func one[T any](pattern string, encode encoder[T], use func(*request) (*T, error)) route {
	status := http.StatusOK
	if strings.HasPrefix(pattern, "POST ") && !strings.Contains(pattern, "/actions/") &&
		!strings.HasSuffix(pattern, "/fetch-latest-from-vcs") {
		status = http.StatusCreated
	}
	return frame(pattern, status, func(r *request) (*document, error) {
		entity, err := use(r)
		if err != nil {
			return nil, err
		}
		data, err := encode(r, entity)
		if err != nil {
			return nil, err
		}
		return r.document(data, []resource{data})
	})
}

// paged answers with the page that a use case returns.
func paged[T any](pattern string, encode encoder[T], use func(*request) (model.List[T], error)) route {
	return frame(pattern, http.StatusOK, func(r *request) (*document, error) {
		if err := r.readPage(); err != nil {
			return nil, err
		}
		list, err := use(r)
		if err != nil {
			return nil, err
		}
		data := make([]resource, len(list.Items))
		for i, item := range list.Items {
			if data[i], err = encode(r, item); err != nil {
				return nil, err
			}
		}
		answer, err := r.document(data, data)
		if err == nil {
			answer.Meta = &meta{paginationOf(r.page, list.Total)}
		}
		return answer, err
	})
}

// listed is paged for a use case that returns every item.
func listed[T any](pattern string, encode encoder[T], use func(*request) ([]*T, error)) route {
	return paged(pattern, encode, func(r *request) (model.List[T], error) {
		items, err := use(r)
		return model.PageOf(items, r.page), err
	})
}

// whole is listed for the routes whose clients expect everything unless they ask for a page size.
func whole[T any](pattern string, encode encoder[T], use func(*request) ([]*T, error)) route {
	return listed(pattern, encode, func(r *request) ([]*T, error) {
		items, err := use(r)
		if r.query("page[size]") == "" {
			r.page.Size = max(r.page.Size, len(items))
		}
		return items, err
	})
}

// action answers without a body.
func action(pattern string, use func(*request) error) route {
	status := http.StatusNoContent
	if strings.HasPrefix(pattern, "POST /runs/") {
		status = http.StatusAccepted
	}
	return frame(pattern, status, func(r *request) (*document, error) { return nil, use(r) })
}

// byID adapts a use case that takes only the path's id.
func byID[T any](use func(*session.Session, string) (T, error)) func(*request) (T, error) {
	return func(r *request) (T, error) { return use(r.Session, r.id()) }
}

// edited adapts a use case that takes the path's id and the request's attributes.
func edited[T, S any](use func(*session.Session, string, session.Edit[S]) (*T, error)) func(*request) (*T, error) {
	return func(r *request) (*T, error) { return use(r.Session, r.id(), patchOf[S](r)) }
}

// editedBy is edited for a request that has more to it than attributes.
func editedBy[T, S any](
	use func(*session.Session, string, session.Edit[S]) (*T, error), edit func(*request, *S) error,
) func(*request) (*T, error) {
	return func(r *request) (*T, error) {
		return use(r.Session, r.id(), func(draft *S) error { return edit(r, draft) })
	}
}

// pageByID adapts a use case that takes the path's id and the page.
func pageByID[T any](use func(*session.Session, string, model.Page) (T, error)) func(*request) (T, error) {
	return func(r *request) (T, error) { return use(r.Session, r.id(), r.page) }
}

// actionOn is action for a use case that takes only the path's id.
func actionOn(pattern string, use func(*session.Session, string) error) route {
	return action(pattern, func(r *request) error { return use(r.Session, r.id()) })
}

// plain answers with JSON that is not a document.
func plain[T any](pattern string, use func(*request) (T, error)) route {
	return frame(pattern, http.StatusOK, func(r *request) (*T, error) {
		answer, err := use(r)
		return &answer, err
	})
}

func frame[T any](pattern string, status int, handle func(*request) (*T, error)) route {
	return route{pattern, func(c *door.Call) error {
		body, err := c.ReadBody(door.MaxBody)
		if err != nil {
			return err
		}
		r, err := newRequest(c, body)
		if err != nil {
			return err
		}
		transact := c.View
		if !strings.HasPrefix(pattern, "GET ") {
			lock := lockOf(pattern, r)
			transact = func(use func(*session.Session) error) error { return c.UpdateUnder(lock, use) }
		}
		var answer *T
		err = transact(func(s *session.Session) error {
			if r.Session != nil {
				// An earlier start has used the request up.
				if r, err = newRequest(c, body); err != nil {
					return err
				}
			}
			r.Session = s
			answer, err = handle(r)
			if err != nil {
				return cmp.Or(r.malformed, err)
			}
			return cmp.Or(r.malformed, r.refuseUnused())
		})
		switch {
		case err != nil:
			return err
		case answer == nil:
			c.Response.WriteHeader(status)
			return nil
		}
		return door.Write(c.Response, status, door.MediaType, answer)
	}}
}
