// Package source reads the configuration files of a module from Git or a registry. It never runs the module.
package source

import (
	"context"
	"errors"
	"net/http"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// Options say how a module's host is reached.
type Options struct {
	// Token is sent to the registry at ServerURL's host, and nowhere else.
	ServerURL, Token string
	// HTTP makes the requests to registries. If nil, http.DefaultClient does.
	HTTP *http.Client
	// GitSecret has username and password, or ssh-privatekey and known_hosts.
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

// Fetch reads a module. Its errors hold no credentials.
func Fetch(context.Context, v1alpha2.ModuleSource, Options) (*Module, error) {
	return nil, errors.ErrUnsupported
}
