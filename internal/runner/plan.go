package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/check"
	"github.com/loam-iac/loam/internal/loamapi"
)

// PlanRequest says what to plan.
type PlanRequest struct {
	Engine EngineRequest
	// WorkingDirectory is the root module's place within the configuration.
	WorkingDirectory string
	// Workspace is the value of terraform.workspace. Empty means "default".
	Workspace string
	Variables []Variable
	// State is the state file to plan against, or nil when there is none yet.
	State []byte

	Destroy     bool
	RefreshOnly bool
	SkipRefresh bool
	Targets     []string
	Replace     []string
	// Exclude leaves out resources and modules, with all that depends on them. Only tofu can.
	Exclude []string

	// Backend, if set, keeps the state in place of the caller.
	Backend   *Backend
	Providers []ProviderSettings

	// Checks run on the plan, and fill Plan.Report. A report that blocks is no error: the caller must not apply.
	Checks []check.Set
	// About is what policies learn of the run beyond what this request says.
	About check.RunInfo
	// CheckLater only tags, for a caller that plans several times and then calls Check.
	CheckLater bool
	// OmitDiff keeps the changes out of the log, for a reader who is shown them from the plan's JSON.
	OmitDiff bool
	// SkipJSON saves an engine command for a caller that reads neither Plan.Changes nor Plan.JSONFile.
	SkipJSON bool
}

// Plan is a saved plan.
type Plan struct {
	// HasChanges is whether there is anything to apply, outputs and refreshed state included.
	HasChanges bool
	Changes    loamapi.Changes
	// JSONFile holds the output of "show -json", secrets included.
	JSONFile string
	// Report holds the results of PlanRequest.Checks.
	Report check.Report
}

// Plan plans the configuration in ConfigDir. Afterwards, Apply or WriteBundle may be called.
func (r *Run) Plan(ctx context.Context, req PlanRequest) (*Plan, error) {
	if err := r.prepare(ctx, req, "Planning with"); err != nil {
		return nil, err
	}
	if err := r.prepareChecks(ctx, req); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(r.dir.plan()); err != nil {
		return nil, err
	}
	status, err := r.invoke(ctx, r.planCommand(req))
	if err != nil {
		return nil, err
	}
	// A Go program that panics exits with 2 as well.
	if _, err := os.Stat(r.dir.plan()); err != nil {
		return nil, &Failure{Command: r.engine.Name + " plan", Status: status}
	}
	plan := &Plan{HasChanges: status == changesPending}
	if req.SkipJSON && !req.hasChecks() {
		return plan, nil
	}
	if plan.Changes, err = r.showPlan(ctx); err != nil {
		return nil, err
	}
	plan.JSONFile = r.dir.planJSON()
	r.manifest.Planned = plan.Changes
	if err := r.manifest.write(r.dir); err != nil {
		return nil, err
	}
	if !req.CheckLater {
		plan.Report, err = r.Check(ctx, req)
	}
	return plan, err
}

// changesPending is the exit status of a plan that has something to apply.
const changesPending = 2

func (r *Run) planCommand(req PlanRequest) invocation {
	args := []string{"plan", "-no-color", "-input=false", "-detailed-exitcode", "-out=" + r.dir.plan()}
	in := invocation{args: slices.Concat(args, req.flags(), r.parallelism()), alsoOK: changesPending}
	if req.OmitDiff {
		printed := &messages{leftOut: []string{"version", "resource_drift", "change_summary", "outputs"}}
		in.args, in.diagnostics = append(in.args, "-json"), printed.diagnostics
		in.follow = func(lines []byte) {
			text, _ := printed.read(lines, r.masker)
			r.log(text)
		}
	}
	return in
}

func (r *Run) begin(ctx context.Context, req PlanRequest) error {
	r.manifest = manifest{
		Engine:           req.Engine,
		WorkingDirectory: filepath.Clean(strings.TrimLeft(req.WorkingDirectory, "/")),
		Workspace:        cmp.Or(req.Workspace, "default"),
		StateDigest:      digest(req.State),
		Secrets:          secretsOf(req.Variables),
	}
	if err := r.checkPlaces(); err != nil {
		return err
	}
	return r.setUp(ctx, req.State)
}

// checkPlaces checks the names that become paths.
func (r *Run) checkPlaces() error {
	if name := r.manifest.Workspace; name != url.PathEscape(name) || !filepath.IsLocal(name) || name == "." {
		return fmt.Errorf("the engine does not accept %q as a workspace's name", name)
	}
	config, err := os.OpenRoot(r.dir.config())
	if err != nil {
		return err
	}
	defer config.Close()
	if info, err := config.Stat(r.manifest.WorkingDirectory); err != nil || !info.IsDir() {
		return fmt.Errorf("the working directory %q is not a directory within the configuration", r.manifest.WorkingDirectory)
	}
	return nil
}

func (req PlanRequest) flags() []string {
	var flags []string
	if req.Destroy {
		flags = append(flags, "-destroy")
	}
	if req.RefreshOnly {
		flags = append(flags, "-refresh-only")
	}
	if req.SkipRefresh {
		flags = append(flags, "-refresh=false")
	}
	for _, address := range req.Targets {
		flags = append(flags, "-target="+address)
	}
	for _, address := range req.Replace {
		flags = append(flags, "-replace="+address)
	}
	for _, address := range req.Exclude {
		flags = append(flags, "-exclude="+address)
	}
	return flags
}
