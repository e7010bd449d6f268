package stacks

import (
	"context"
	"errors"
	"io"

	"k8s.io/utils/lru"

	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/evaluator"
)

// outlines keeps those of the configurations that were read lately, by their ids. A configuration never changes.
var outlines = lru.New(16)

// readOutline returns what is wrong with the files as invalid, apart from a failure to get them.
func readOutline(ctx context.Context, c *session.Service, configurationID string) (outline *config.Outline, invalid, err error) {
	if known, ok := outlines.Get(configurationID); ok {
		return known.(*config.Outline), nil, nil
	}
	outline, err = filesOf(ctx, c, configurationID).Outline(ctx)
	switch {
	case isInvalid(err):
		return nil, err, nil
	case err != nil:
		return nil, nil, err
	}
	outlines.Add(configurationID, outline)
	return outline, nil, nil
}

// isInvalid tells a Stack's own error from one after which the server tries again.
func isInvalid(err error) bool {
	_, is := errors.AsType[*evaluator.Invalid](err)
	return is
}

// filesOf returns a configuration's files, which are evaluated outside the server's own process.
func filesOf(ctx context.Context, c *session.Service, configurationID string) evaluator.Files {
	return evaluator.Files{ID: configurationID, Read: func() ([]byte, string, error) { return readFiles(ctx, c, configurationID) }}
}

func readFiles(ctx context.Context, c *session.Service, configurationID string) ([]byte, string, error) {
	var content *session.Content
	var dir string
	if err := c.View(ctx, session.TheServer, func(s *session.Session) error {
		configuration, err := GetConfiguration(s, configurationID)
		if err == nil {
			dir = configuration.Directory
			content, err = s.Content(configuration.Version.BlobID)
		}
		return err
	}); err != nil {
		return nil, "", err
	}
	archive, err := io.ReadAll(c.Open(ctx, content))
	if err != nil {
		return nil, "", err
	}
	return archive, dir, nil
}
