// Package runner is the lifecycle of one root module: init, plan and apply in a scratch directory.
// It needs no server. The caller supplies the configuration and the state, and takes the results.
//
// Ending a call's context interrupts the engine gently; the call returns once the engine has exited.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/format/archive"
)

// EngineRequest names an engine and its version.
type EngineRequest = engine.Request

// Spec is what a plan and its apply are each given.
type Spec struct {
	// Dir is the run's own scratch directory. It will hold secrets, and the caller removes it. An apply
	// should get the same path as its plan, in case the configuration uses absolute paths.
	Dir string
	// PrivateDir is a directory outside Dir for what a sandboxed run must not change, such as its policies. The caller
	// removes it. Without it, Dir is used.
	PrivateDir string
	// Name, if set, is the same for every run of one state. Those whose configuration can see its own path then see the same one.
	Name string
	// Origin, if set, is the directory of which the working directory is a copy. It becomes path.cwd.
	Origin string
	// Env are the user's environment variables.
	Env []Variable
	// Tokens are API tokens by host name, for registries and remote state.
	Tokens map[string]string
	// SSHKey is a private key for module sources that use Git over SSH.
	SSHKey string
	// Secrets are more texts to mask.
	Secrets []string
	// Flags are the user's flags for each engine command. They have passed CheckFlag.
	Flags map[string][]string
	// Log takes the engine's output as text, with secrets masked.
	Log io.Writer
	// OnStep, if set, is told of each engine command once it has ended.
	OnStep func(Step)
	// Kill, once closed, stops the engine at once. What it had not saved is lost.
	Kill <-chan struct{}
}

// Step is one engine command that has ended.
type Step struct {
	Name   string    `json:"name"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Failed bool      `json:"failed,omitempty"`
}

// Run is one plan or one apply. Its methods are called one at a time.
type Run struct {
	host Host
	spec Spec
	dir  layout

	manifest manifest
	engine   engine.Engine
	env      []string
	masker   *masker
	// temp is the run's TMPDIR, if it has one.
	temp     string
	checking checking
	// ownBackend is set when the engine keeps the state itself.
	ownBackend *Backend
	// ready is whether Init has done the first half of the next Plan.
	ready bool
	// fetched is set once the engine has been asked for modules. What is installed from then on is its own.
	fetched bool
	// stable is held once the engine reaches Dir by the path that Spec.Name gives.
	stable *stablePath
}

// ConfigurationLimits bound what a configuration may expand to.
var ConfigurationLimits = archive.Uploads.Times(2)

// New prepares a run's directory.
func New(host Host, spec Spec) (*Run, error) {
	abs, err := filepath.Abs(spec.Dir)
	if err != nil {
		return nil, err
	}
	spec.PrivateDir = cmp.Or(spec.PrivateDir, abs)
	r := &Run{host: host, spec: spec, dir: layout(abs), masker: newMasker(nil, nil)}
	for _, dir := range []string{r.dir.config(), r.dir.home(), r.dir.temp(), spec.PrivateDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	return r, r.chooseTemp()
}

// Close gives up what the run holds outside its directories.
func (r *Run) Close() error { return errors.Join(r.releaseStablePath(), r.removeTempLink()) }

// ConfigDir is where Plan expects a copy of the configuration. Plan changes that copy.
func (r *Run) ConfigDir() string { return r.dir.config() }

// UnpackConfiguration fills ConfigDir from a gzipped tar.
func (r *Run) UnpackConfiguration(archived io.Reader) error {
	if err := archive.Untar(archived, r.dir.config(), ConfigurationLimits); err != nil {
		return fmt.Errorf("unpacking the configuration: %w", err)
	}
	return nil
}

// moduleDir is where the engine runs.
func (r *Run) moduleDir() string { return r.dir.module(r.manifest) }

func (r *Run) modulesDir() string { return filepath.Join(r.moduleDir(), ".terraform", "modules") }

// setUp does what comes before the first engine command of either a plan or an apply.
func (r *Run) setUp(ctx context.Context, state []byte) (err error) {
	if err := r.SetEnv(r.spec.Env); err != nil {
		return err
	}
	if r.engine, err = r.findEngine(ctx); err != nil {
		return err
	}
	r.manifest.Engine = r.engine.Exactly()
	return errors.Join(r.manifest.write(r.dir), r.writeState(state))
}

// SetEnv replaces Spec.Env, for an apply that needs fresher credentials than its plan had.
func (r *Run) SetEnv(env []Variable) (err error) {
	r.spec.Env = env
	r.learnSecrets(nil)
	r.env, err = r.environment()
	return err
}

// learnSecrets has more of what the engine marks as sensitive masked from now on, and in the plan's apply.
func (r *Run) learnSecrets(marked []string) {
	r.manifest.Learnt = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.manifest.Learnt, marked))))
	secrets := slices.Concat(secretsOf(r.spec.Env), r.spec.Secrets, r.manifest.Secrets, []string{r.spec.SSHKey})
	secrets = slices.AppendSeq(secrets, maps.Values(r.spec.Tokens))
	r.masker = newMasker(secrets, r.manifest.Learnt)
}
