package tfeclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// Error is an answer with a failing status. 401 and 404 are go-tfe's own errors instead.
type Error struct {
	Status int
	Detail string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the server answered %d: %s", e.Status, cmp.Or(e.Detail, http.StatusText(e.Status)))
}

// NotFound reports a 404, which the API also answers for what a token may not see or do.
func NotFound(err error) bool { return errors.Is(err, tfe.ErrResourceNotFound) }

// OrNone turns the answer to a read that found nothing, or that the token is barred from, into the zero value.
func OrNone[T any](found T, err error) (T, error) {
	if NotFound(err) {
		var none T
		return none, nil
	}
	return found, err
}

// Conflict reports a 409: the request does not suit the state that the object is in.
func Conflict(err error) bool { return status(err) == http.StatusConflict }

// Invalid reports that the same request would be refused again.
func Invalid(err error) bool {
	switch status(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	return errors.Is(err, tfe.ErrInvalidName) || errors.Is(err, tfe.ErrInvalidOrg) || errors.Is(err, tfe.ErrInvalidWorkspaceValue)
}

// Refused reports that a write certainly had no effect. After any other error it may have had.
func Refused(err error) bool {
	return Invalid(err) || Conflict(err) || NotFound(err) || errors.Is(err, tfe.ErrUnauthorized)
}

func status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Describe returns an error's text without the URL that net/http puts in it, which may be a signed one.
func Describe(err error) string {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return strings.Replace(err.Error(), e.Error(), e.Err.Error(), 1)
	}
	return err.Error()
}

func readError(resp *http.Response) *Error {
	return &Error{Status: resp.StatusCode, Detail: loamapi.ErrorDetail(resp.Body)}
}
