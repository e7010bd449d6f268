package stack

import (
	"errors"
	"fmt"
	"os"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/stack/config"
)

// environment is the world of a Stack without a server.
type environment struct{}

func (environment) Stored(_ config.Store, key string) (cty.Value, error) {
	value, set := os.LookupEnv(key)
	if !set {
		//nolint:staticcheck // It is shown as a sentence.
		return cty.NilVal, fmt.Errorf("Without a server this is the environment variable %s, which is not set", key)
	}
	return cty.StringVal(value), nil
}

const override = "Run the Stack on a loam server, or give the input that uses it with --var"

func (environment) IdentityToken([]string) (cty.Value, error) {
	return cty.NilVal, errors.New("Only a server issues identity tokens. " + override) //nolint:staticcheck // It is shown as a sentence.
}

func (environment) Upstream(config.Upstream) (cty.Value, error) {
	//nolint:staticcheck // It is shown as a sentence.
	return cty.NilVal, errors.New("Only a server knows what other Stacks publish. " + override)
}
