package model

import (
	"errors"
	"fmt"
)

// The kinds of error that are the caller's to mend. Match them with errors.Is.
var (
	ErrUnauthorized = errors.New("unauthorized")
	ErrNotFound     = errors.New("not found")
	ErrInvalid      = errors.New("invalid attribute")
	ErrConflict     = errors.New("conflict")
	ErrTooLarge     = errors.New("too large")
	ErrTooFast      = errors.New("too many requests")
	ErrMalformed    = errors.New("bad request")
)

// These failures are the administrator's to mend. The caller is told no more than their words, and may try again.
var (
	ErrStorageFull = errors.New("the server's storage is full")
	ErrBucket      = errors.New("the server's bucket fails")
)

// Error is a refusal whose text may be shown to the caller.
type Error struct {
	Kind error
	// Field is the attribute at fault, if there is one.
	Field  string
	Detail string
}

func (e *Error) Error() string { return e.Detail }
func (e *Error) Unwrap() error { return e.Kind }

// Unauthorized refuses a token.
func Unauthorized(detail string) error {
	return &Error{Kind: ErrUnauthorized, Detail: detail}
}

// NotFound is the answer both for what does not exist and for what the caller may not see.
func NotFound(what string) error {
	return &Error{Kind: ErrNotFound, Detail: what + " not found, or the token may not do this"}
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return &Error{Kind: ErrInvalid, Field: field, Detail: fmt.Sprintf(format, args...)}
}

// Conflict refuses what the present state of things does not allow.
func Conflict(format string, args ...any) error {
	return &Error{Kind: ErrConflict, Detail: fmt.Sprintf(format, args...)}
}

// Malformed refuses a request that cannot be understood.
func Malformed(format string, args ...any) error {
	return &Error{Kind: ErrMalformed, Detail: fmt.Sprintf(format, args...)}
}

// TooLarge refuses what is past a limit of whole mebibytes.
func TooLarge(what string, limit int64) error {
	return &Error{Kind: ErrTooLarge, Detail: fmt.Sprintf("the %s is larger than %d MiB", what, limit>>20)}
}
