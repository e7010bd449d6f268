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
func checkArchive(packed io.Reader) (digest []byte, err error) {
	digest, err = archive.Check(packed, archive.Uploads)
	switch refusal, refused := errors.AsType[*model.Error](err); {
	case err == nil:
		return digest, nil
	case refused:
		return nil, refusal
	case errors.Is(err, archive.ErrTooLarge):
		return nil, model.TooLarge("unpacked configuration", archive.Uploads.Bytes)
	}
	return nil, model.Invalid("", "the configuration is refused: %v", err)
}

// ReceiveArchive is Receive for a configuration or a policy set's files.
func (c *Service) ReceiveArchive(ctx context.Context, caller Caller, lock Lock, body Upload, accept Accept) error {
	upload, err := c.StoreArchive(ctx, body)
	if err != nil {
		return err
	}
	defer upload.Abandon()
	return c.UpdateUnder(ctx, caller, lock, func(s *Session) error { return accept(s, upload) })
}

// StoreArchive uploads a gzipped tar, and checks it on the way.
func (c *Service) StoreArchive(ctx context.Context, body Upload) (*store.Upload, error) {
	upload := c.Store.BeginUpload(ctx, c.Now())
	digest, err := checkArchive(io.TeeReader(body.Within("configuration archive", MaxArchive), upload))
	// A failure to store the archive is no fault in it.
	if err = cmp.Or(upload.Err(), err); err == nil {
		err = upload.Finish()
	}
	if err != nil {
		upload.Abandon()
		return nil, err
	}
	upload.Digest = digest
	return upload, nil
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
	return cmp.Or(c.UpdateUnder(ctx, caller, RootOf(caller.link.ID), func(s *Session) error { return keep(s, outcome.Error()) }), outcome)
}

// AlreadyUploaded refuses a second upload.
func AlreadyUploaded(what, name string) error {
	return model.Conflict("%s %s is already uploaded, and never changes", what, name)
}
