package session

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// checkArchive refuses early what an agent would refuse to unpack. The server itself unpacks nothing.
func checkArchive(packed io.Reader) error {
	err := archive.Check(packed, archive.Uploads)
	switch refusal, refused := errors.AsType[*model.Error](err); {
	case err == nil:
		return nil
	case refused:
		return refusal
	case errors.Is(err, archive.ErrTooLarge):
		return model.TooLarge("unpacked configuration", archive.Uploads.Bytes)
	}
	return model.Invalid("", "the configuration is refused: %v", err)
}

// ReceiveArchive is Receive for a configuration or a policy set's files.
func (c *Service) ReceiveArchive(ctx context.Context, caller Caller, body Upload, accept func(*Session, *store.Blob) error) error {
	blob, err := c.StoreArchive(ctx, body)
	if err != nil {
		return err
	}
	return c.Accept(ctx, caller, blob, accept)
}

// StoreArchive uploads a gzipped tar, and checks it on the way.
func (c *Service) StoreArchive(ctx context.Context, body Upload) (*store.Blob, error) {
	checked, passed := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		passed.CloseWithError(checkArchive(io.TeeReader(body.Within("configuration archive", MaxArchive), passed)))
	}()
	defer func() { checked.Close(); <-done }()
	return c.Store.Upload(ctx, checked, c.Now())
}

// IsRefusedContent tells an upload that is no good from one that merely failed.
func IsRefusedContent(err error) bool {
	return errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrTooLarge)
}

// KeepRefusal passes on how an upload ended. Clients show only the status of one that failed, so the
// reason why its content was refused is also kept where they look next.
func (c *Service) KeepRefusal(ctx context.Context, caller Caller, outcome error, keep func(s *Session, reason string) error) error {
	if !IsRefusedContent(outcome) {
		return outcome
	}
	return cmp.Or(c.Update(ctx, caller, func(s *Session) error { return keep(s, outcome.Error()) }), outcome)
}

// AlreadyUploaded refuses a second upload.
func AlreadyUploaded(what, name string) error {
	return model.Conflict("%s %s is already uploaded, and never changes", what, name)
}
