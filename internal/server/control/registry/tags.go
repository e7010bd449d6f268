package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/orgs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/outbound"
	"github.com/loam-iac/loam/internal/server/store"
)

// TagWork is one look at the tags of a module's repository.
type TagWork struct {
	ModuleID string `json:"moduleID"`
}

func (TagWork) Kind() string { return "poll-tags" }

// InsertOpts allows one attempt, as the next look comes anyway.
func (TagWork) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: 1, Queue: store.SlowQueue}
}

// PollTags publishes each version tag of a module's repository that is not yet a version.
func PollTags(ctx context.Context, c *session.Service, job *river.Job[TagWork]) error {
	var m *model.RegistryModule
	var known []*model.ModuleVersion
	var host *orgs.GitHost
	err := c.View(ctx, session.TheServer, func(s *session.Session) (err error) {
		if m, err = store.RegistryModules.Get(s.Tx, job.Args.ModuleID); err != nil || m.Repository == nil {
			return cmp.Or(err, store.RegistryModules.NotFound())
		}
		if known, err = Versions(s, m); err == nil {
			host, err = orgs.GitHostOf(trusted.Of(s), m.Repository.TokenID)
		}
		return err
	})
	if err == nil {
		var problem string
		if failure := orgs.Visit(ctx, trusted.ServiceOf(c), host, model.Repository{Identifier: m.Repository.Identifier},
			func(remote *outbound.Remote) error {
				return publishTags(ctx, c, remote, m, known)
			}); failure != nil {
			problem = failure.Error()
		}
		err = recordTagProblem(ctx, c, m, problem)
	}
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	return err
}

func publishTags(
	ctx context.Context, c *session.Service, remote *outbound.Remote, m *model.RegistryModule, known []*model.ModuleVersion,
) error {
	tags, err := remote.Tags(ctx)
	if err != nil {
		return err
	}
	// A tag whose files cannot be fetched does not hold back the others.
	var failure error
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		rest, ours := strings.CutPrefix(tag, m.Repository.TagPrefix)
		version, err := model.ParseModuleVersion(rest)
		// A version never changes once it is ready. A refused one is tried again when its tag has moved.
		if !ours || err != nil || slices.ContainsFunc(known, func(v *model.ModuleVersion) bool {
			return v.Version == version && (v.Status == model.VersionReady || (v.Status == model.VersionRefused && v.CommitSHA == tags[tag]))
		}) {
			continue
		}
		err = publishTag(ctx, c, remote, m, model.ModuleVersionSettings{Version: version, CommitSHA: tags[tag]})
		if err != nil && !session.IsRefusedContent(err) && failure == nil {
			failure = fmt.Errorf("tag %s: %w", tag, err)
		}
	}
	return failure
}

func publishTag(
	ctx context.Context, c *session.Service, remote *outbound.Remote, m *model.RegistryModule, settings model.ModuleVersionSettings,
) error {
	archive, failure := remote.Archive(ctx, &model.Commit{SHA: settings.CommitSHA}, strings.Trim(m.Repository.Directory, "/"))
	if failure == nil {
		defer archive.Close()
	} else if !errors.Is(failure, outbound.ErrNoDirectory) && !session.IsRefusedContent(failure) {
		return failure
	}
	var v *model.ModuleVersion
	if err := c.Update(ctx, session.TheServer, func(s *session.Session) (err error) {
		if v, err = addModuleVersion(s, m, settings); err != nil || failure == nil {
			return err
		}
		return refuseModule(s, v.ID, failure.Error())
	}); err != nil || failure != nil {
		return err
	}
	return Upload(ctx, trusted.ServiceOf(c), session.TheServer, v.ID, session.Upload{Reader: archive})
}

func recordTagProblem(ctx context.Context, c *session.Service, m *model.RegistryModule, problem string) error {
	if problem == m.Problem || ctx.Err() != nil {
		return nil //nolint:nilerr // A look that the server's stop cut short is no problem of the repository's.
	}
	return c.Update(ctx, session.TheServer, func(s *session.Session) error {
		m, err := store.RegistryModules.Get(s.Tx, m.ID)
		if err != nil {
			return err
		}
		m.Problem = problem
		return store.RegistryModules.Update(s.Tx, m)
	})
}
