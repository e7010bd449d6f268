package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/outbound"
	"github.com/loam-iac/loam/internal/store"
)

type tagWork struct {
	ModuleID string `json:"moduleID"`
}

func (tagWork) Kind() string { return "poll-tags" }

// InsertOpts allows one attempt, as the next look comes anyway.
func (tagWork) InsertOpts() river.InsertOpts { return pollWork{}.InsertOpts() }

// pollTags publishes each version tag of a module's repository that is not yet a version.
func (c *Service) pollTags(ctx context.Context, job *river.Job[tagWork]) error {
	var m *model.RegistryModule
	var known []*model.ModuleVersion
	var host *gitHost
	err := c.View(ctx, theServer, func(s *Session) (err error) {
		if m, err = store.RegistryModules.Get(s.tx, job.Args.ModuleID); err != nil || m.Repository == nil {
			return cmp.Or(err, store.RegistryModules.NotFound())
		}
		if known, err = s.ModuleVersions(m); err == nil {
			host, err = s.gitHost(m.Repository.TokenID)
		}
		return err
	})
	if err == nil {
		var problem string
		if failure := c.visit(ctx, host, model.Repository{Identifier: m.Repository.Identifier}, func(remote *outbound.Remote) error {
			return c.publishTags(ctx, remote, m, known)
		}); failure != nil {
			problem = failure.Error()
		}
		err = c.recordTagProblem(ctx, m, problem)
	}
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	return err
}

func (c *Service) publishTags(ctx context.Context, remote *outbound.Remote, m *model.RegistryModule, known []*model.ModuleVersion) error {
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
		err = c.publishTag(ctx, remote, m, model.ModuleVersionSettings{Version: version, CommitSHA: tags[tag]})
		if err != nil && !isRefusedContent(err) && failure == nil {
			failure = fmt.Errorf("tag %s: %w", tag, err)
		}
	}
	return failure
}

func (c *Service) publishTag(ctx context.Context, remote *outbound.Remote, m *model.RegistryModule, settings model.ModuleVersionSettings) error {
	archive, failure := remote.Archive(ctx, &model.Commit{SHA: settings.CommitSHA}, strings.Trim(m.Repository.Directory, "/"))
	if failure == nil {
		defer archive.Close()
	} else if !errors.Is(failure, outbound.ErrNoDirectory) && !isRefusedContent(failure) {
		return failure
	}
	var v *model.ModuleVersion
	if err := c.Update(ctx, theServer, func(s *Session) (err error) {
		if v, err = s.addModuleVersion(m, settings); err != nil || failure == nil {
			return err
		}
		return s.refuseModule(v.ID, failure.Error())
	}); err != nil || failure != nil {
		return err
	}
	return c.uploadModule(ctx, theServer, v.ID, Upload{Reader: archive})
}

func (c *Service) recordTagProblem(ctx context.Context, m *model.RegistryModule, problem string) error {
	if problem == m.Problem || ctx.Err() != nil {
		return nil
	}
	return c.Update(ctx, theServer, func(s *Session) error {
		m, err := store.RegistryModules.Get(s.tx, m.ID)
		if err != nil {
			return err
		}
		m.Problem = problem
		return store.RegistryModules.Update(s.tx, m)
	})
}
