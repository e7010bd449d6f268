package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// show makes a page of what load reads in one transaction.
func show[T any](section, name string, load func(*request, *session.Session) (T, error)) handler {
	return func(r *request) error {
		var data T
		r.frame.Section = section
		if err := r.View(func(s *session.Session) (err error) {
			if err = r.loadFrame(s); err == nil {
				data, err = load(r, s)
			}
			return err
		}); err != nil {
			return err
		}
		if slow, ok := any(data).(blobReader); ok {
			if err := slow.readBlobs(r); err != nil {
				return err
			}
		}
		return r.render(http.StatusOK, name, data)
	}
}

// blobReader is a page that needs a plan or a state, which are read outside any transaction.
type blobReader interface{ readBlobs(*request) error }

// act takes a form whose address is its page's and a verb, and leads back to that page.
func act(do func(*request, *session.Session) error) handler {
	return actAndGo(func(r *request, s *session.Session) (string, error) {
		return path.Dir(r.URL.EscapedPath()), do(r, s)
	})
}

// actOn is act for a use case that takes only the id in one of the form's fields.
func actOn(field string, do func(*session.Session, string) error) handler {
	return act(func(r *request, s *session.Session) error { return do(s, r.field(field)) })
}

// deletion takes the form at LIST/ID/delete, and leads to the list.
func deletion(remove func(*session.Session, string) error) handler {
	return actAndGo(func(r *request, s *session.Session) (string, error) {
		page := path.Dir(r.URL.EscapedPath())
		return path.Dir(page), remove(s, path.Base(page))
	})
}

// actAndGo takes a form, and leads to the address that do returns.
func actAndGo(do func(*request, *session.Session) (string, error)) handler {
	return func(r *request) error {
		var next string
		if err := r.Update(func(s *session.Session) (err error) {
			next, err = do(r, s)
			return err
		}); err != nil {
			return err
		}
		return r.redirect(next)
	}
}

func (r *request) redirect(to string) error {
	status := http.StatusSeeOther
	if r.Header.Get(inPlaceHeader) != "" {
		status = http.StatusNoContent
	}
	r.Response.Header().Set("Location", to)
	r.Response.WriteHeader(status)
	return nil
}

func (r *request) organization() string { return r.PathValue("org") }

// orgPath is the address of a page of the request's organization.
func (r *request) orgPath(format string, args ...any) string {
	return "/org/" + url.PathEscape(r.organization()) + fmt.Sprintf(format, args...)
}

// within hides what belongs to another organization than the one in the address.
func (r *request) within(organization string) error {
	if organization != r.organization() {
		return model.NotFound("page")
	}
	return nil
}

func (r *request) query(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }

// field returns a line of a form.
func (r *request) field(name string) string { return strings.TrimSpace(r.PostForm.Get(name)) }

// text returns a text area as it was typed. Browsers send its lines with CRLF.
func (r *request) text(name string) string {
	return strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n")
}

func (r *request) checked(name string) bool { return r.PostForm.Has(name) }

// confirmed checks that the person typed the name of what they are about to lose.
func (r *request) confirmed(name string) error {
	if r.field("confirm") != name {
		return model.Invalid("confirm", "type %s to confirm", name)
	}
	return nil
}

// only keeps the error of a use case whose result the console has no need of.
func only[T any](_ T, err error) error { return err }

// optional turns "not found" into nothing, for a part of a page that not everyone may see.
func optional[T any](value T, err error) (T, error) {
	if errors.Is(err, model.ErrNotFound) {
		var none T
		return none, nil
	}
	return value, err
}
