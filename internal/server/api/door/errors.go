package door

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/loam-iac/loam/internal/server/model"
)

// ErrAnswered marks an error that came after the answer had begun.
var ErrAnswered = errors.New("the answer was cut off")

// RequestFailed is what the server logs when it answers 500.
const RequestFailed = "A request failed"

// MediaType is JSON:API's.
const MediaType = "application/vnd.api+json"

type errorDocument struct {
	Errors []errorObject `json:"errors"`
}

type errorObject struct {
	Status string      `json:"status"`
	Title  string      `json:"title"`
	Detail string      `json:"detail"`
	Source errorSource `json:"source,omitzero"`
}

type errorSource struct {
	Pointer string `json:"pointer"`
}

var statuses = map[error]int{
	model.ErrMalformed: http.StatusBadRequest, model.ErrUnauthorized: http.StatusUnauthorized,
	model.ErrNotFound: http.StatusNotFound, model.ErrConflict: http.StatusConflict,
	model.ErrTooFast:  http.StatusTooManyRequests,
	model.ErrTooLarge: http.StatusRequestEntityTooLarge, model.ErrInvalid: http.StatusUnprocessableEntity,
}

var storageStatuses = map[error]int{model.ErrStorageFull: http.StatusInsufficientStorage, model.ErrBucket: http.StatusServiceUnavailable}

// Fail answers with a JSON:API error.
func (d Door) Fail(w http.ResponseWriter, r *http.Request, err error) {
	status, refusal := d.Explain(r, err)
	object := errorObject{Status: strconv.Itoa(status), Title: refusal.Kind.Error(), Detail: refusal.Detail}
	if refusal.Field != "" {
		object.Source.Pointer = "/data/attributes/" + refusal.Field
	}
	_ = Write(w, status, MediaType, errorDocument{[]errorObject{object}})
}

// Explain returns what to tell the caller of an error. What is not theirs to mend is logged and not shown.
// It aborts an answer that has begun.
func (d Door) Explain(r *http.Request, err error) (int, *model.Error) {
	status := http.StatusInternalServerError
	shown := &model.Error{Kind: errors.New("internal error"), Detail: "the server's log has the cause"}
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		status, shown = statuses[refusal.Kind], refusal
	} else if errors.Is(r.Context().Err(), context.Canceled) {
		status = http.StatusRequestTimeout
	} else {
		// The pattern, as a path may hold a signed link.
		d.Logger.Error(RequestFailed, "route", r.Pattern, "error", err)
		for cause, itsStatus := range storageStatuses {
			if errors.Is(err, cause) {
				status, shown.Kind = itsStatus, cause
			}
		}
	}
	if errors.Is(err, ErrAnswered) {
		panic(http.ErrAbortHandler)
	}
	return status, shown
}
