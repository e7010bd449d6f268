package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Blocked is the error of a job that checks have stopped before its plan or its apply began.
type Blocked struct{ Report check.Report }

func (b *Blocked) Error() string { return "blocked by " + b.Report.Summary() }

func (req PlanRequest) limitsSources() bool {
	return slices.ContainsFunc(req.Checks, func(set check.Set) bool {
		return set.Settings.Sources != nil && set.Settings.Sources.Enforcement != check.Advisory
	})
}

// redirecting are the variables by which a run could have the engine take any program for an allowed provider.
var redirecting = []string{"TF_CLI_ARGS", "TF_CLI_ARGS_init", "TF_REATTACH_PROVIDERS"}

// dropBroughtPackages removes the modules and providers that came with the configuration, which the engine would take for those
// whose names they have.
func (r *Run) dropBroughtPackages() error {
	for _, v := range r.spec.Env {
		if slices.Contains(redirecting, v.Key) {
			return fmt.Errorf("environment variable %s cannot be set where the sources of modules and providers are limited", v.Key)
		}
	}
	if r.fetched {
		return nil
	}
	config, err := os.OpenRoot(r.dir.config())
	if err != nil {
		return err
	}
	defer config.Close()
	for _, name := range []string{".terraform", "terraform.d"} {
		if err := config.RemoveAll(filepath.Join(r.manifest.WorkingDirectory, name)); err != nil {
			return err
		}
	}
	return nil
}

// judgeSources goes by what "init" has installed, at any depth. That command starts no provider, and evaluates no module's resources.
func (r *Run) judgeSources(req PlanRequest) (report check.Report) {
	calls, err := r.Modules()
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	modules := map[string]string{}
	for _, call := range calls {
		modules[call.Key] = call.Source
	}
	var providers []string
	for _, provider := range engine.LockedProviders(r.moduleDir()) {
		providers = append(providers, provider.Address)
	}
	for _, set := range req.Checks {
		if sources := set.Settings.Sources; sources != nil {
			result := check.Result{Check: check.KindSources, Set: set.Name, Enforcement: sources.Enforcement}
			report.Results = append(report.Results, result.Conclude(sources.Judge(modules, providers), err))
		}
	}
	return report
}

func (r *Run) refuseSources(req PlanRequest) error {
	if !req.limitsSources() {
		return nil
	}
	report := r.judgeSources(req)
	if !report.Blocked() {
		return nil
	}
	r.maskReport(report)
	return &Blocked{report}
}
