// Package source reads the configuration files of a module from Git or a registry. It never runs the module.
package source

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const (
	timeLimit = 2 * time.Minute
	// maxPackage bounds a repository or an archive on disk, and maxFiles the configuration files that are kept in memory.
	maxPackage = 256 << 20
	maxFiles   = 8 << 20
)

// Options say how a module's host is reached.
type Options struct {
	// Token is sent to the registry at ServerURL's host, and nowhere else.
	ServerURL, Token string
	// HTTP makes the requests to registries. If nil, http.DefaultClient does.
	HTTP *http.Client
	// GitSecret has username and password, or ssh-privatekey and known_hosts. Without it, git uses its own settings.
	GitSecret map[string][]byte
}

// Module is one version of a module.
type Module struct {
	// Files are the configuration files of the module's own directory, by base name.
	Files map[string][]byte
	// Exact names the very commit or version that was read.
	Exact v1alpha2.ModuleSource
	// Label is for people, as in "v2 (1a2b3c4)" or "1.4.0".
	Label string
}

// InvalidError is a fault that trying again cannot mend.
type InvalidError struct{ Message string }

func (e *InvalidError) Error() string { return e.Message }

func invalid(format string, args ...any) error {
	return &InvalidError{Message: fmt.Sprintf(format, args...)}
}

// Fetch reads a module. Its errors hold no credentials.
func Fetch(ctx context.Context, module v1alpha2.ModuleSource, options Options) (*Module, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it took more than %s", timeLimit))
	defer cancel()
	at, err := parseAddress(module.Source)
	if err != nil {
		return nil, err
	}
	if name, is := at.inRegistry(); is {
		return fetchFromRegistry(ctx, name, module, options)
	}
	repository, err := at.repository()
	if err != nil {
		return nil, err
	}
	if module.Version != "" {
		return nil, invalid("a version is for a module from a registry; name a Git tag in the source, as in ?ref=v2")
	}
	commit, files, err := repository.read(ctx, at.dir, options.GitSecret)
	if err != nil {
		return nil, err
	}
	return &Module{Files: files, Exact: v1alpha2.ModuleSource{Source: at.pinned(commit)}, Label: repository.label(commit)}, nil
}
