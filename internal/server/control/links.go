package control

import (
	"context"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/registry"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/store"
)

// LinkedContent returns what the caller's link lets it download.
func LinkedContent(s *session.Session) (*session.Content, error) {
	link := s.Caller.Link()
	if link.Purpose == session.LinkModule {
		version, err := store.ModuleVersions.Get(s.Tx, link.ID)
		if err != nil {
			return nil, err
		}
		return s.Content(version.BlobID)
	}
	if link.Purpose != session.LinkState && link.Purpose != session.LinkStateJSON {
		return nil, session.ErrBadLink
	}
	version, err := store.StateVersions.Get(s.Tx, link.ID)
	if err != nil {
		return nil, err
	}
	if link.Purpose == session.LinkStateJSON {
		return s.Content(version.JSONBlobID)
	}
	return s.Content(version.BlobID)
}

// UploadLinked takes what the caller's link lets it upload.
func UploadLinked(ctx context.Context, c *session.Service, caller session.Caller, body session.Upload) error {
	switch caller.Link().Purpose {
	case session.LinkUploadConfiguration:
		return runs.UploadConfiguration(ctx, trusted.ServiceOf(c), caller, body)
	case session.LinkUploadPolicies:
		return policies.Upload(ctx, trusted.ServiceOf(c), caller, body)
	case session.LinkUploadModule:
		return registry.Upload(ctx, trusted.ServiceOf(c), caller, caller.Link().ID, body)
	case session.LinkUploadState:
		return runs.UploadState(ctx, trusted.ServiceOf(c), caller, body)
	case session.LinkUploadStateJSON:
		return runs.UploadStateJSON(ctx, trusted.ServiceOf(c), caller, body)
	default:
		return session.ErrBadLink
	}
}
