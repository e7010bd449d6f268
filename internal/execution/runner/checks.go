package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/execution/checks/suite"
	"github.com/loam-iac/loam/internal/execution/checks/tags"
	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// checking is what passes from the step before a plan to its checks.
type checking struct {
	config  *subject.Config
	tagging suite.Tagging
}

func (req PlanRequest) hasChecks() bool {
	return slices.ContainsFunc(req.Checks, func(set check.Set) bool { return !set.Settings.IsZero() })
}

// prepareChecks reads the initialised configuration, and tags it. Tagging that fails is a check's result, and no error.
func (r *Run) prepareChecks(ctx context.Context, req PlanRequest) (err error) {
	if !req.hasChecks() {
		return nil
	}
	if earlier := r.checking.config; earlier != nil {
		for _, file := range earlier.Added {
			_ = os.Remove(filepath.Join(earlier.Dir, file.Path)) // The caller may have replaced its directory.
		}
	}
	// A module from an absolute path is a link to its author's own files.
	if err := copyLinkedModules(r.modulesDir()); err != nil {
		return err
	}
	if err := r.readForChecks(ctx, req); err != nil {
		return err
	}
	if tagging := &r.checking.tagging; r.needsTags(req) && tagging.Err == nil {
		tagging.Err = tags.Write(r.checking.config, tagging.Taggable, tags.Merge(req.Checks))
	}
	return nil
}

// readForChecks reads the configuration and, if tags are asked for, which resources take them.
func (r *Run) readForChecks(ctx context.Context, req PlanRequest) (err error) {
	if r.checking.config, err = r.readConfig(); err != nil {
		return fmt.Errorf("reading the configuration for the checks: %w", err)
	}
	if r.needsTags(req) {
		r.checking.tagging.Taggable, r.checking.tagging.Err = r.taggable(ctx)
	}
	return context.Cause(ctx)
}

func (r *Run) needsTags(req PlanRequest) bool {
	return len(tags.Merge(req.Checks).Defaults) > 0 && !req.Destroy && !req.RefreshOnly && tags.Needed(r.checking.config)
}

func (r *Run) readConfig() (*subject.Config, error) {
	modules, err := r.Modules()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	root, calls := r.manifest.WorkingDirectory, map[string]string{}
	for _, module := range modules {
		dir := path.Join(root, module.Dir)
		if !filepath.IsLocal(dir) {
			return nil, fmt.Errorf("module %s is outside the configuration", module.Key)
		}
		if module.Key != "" {
			calls[module.Key] = dir
		}
	}
	return subject.ReadConfig(r.dir.config(), root, calls, r.engine.Name == engine.Tofu, []string{path.Join(root, overrideFile)})
}

// taggable asks the providers once for each choice of them, since the large ones take seconds to answer.
func (r *Run) taggable(ctx context.Context) (tags.Taggable, error) {
	lock, err := os.ReadFile(filepath.Join(r.moduleDir(), ".terraform.lock.hcl"))
	if err != nil {
		return nil, err
	}
	// A run can make its providers answer anything, so no other workspace is told that answer.
	name := fmt.Sprintf("taggable-%x", sha256.Sum256(append(lock, r.spec.Name...)))
	return subject.Cached(r.host.Checks, name, 30*24*time.Hour, func() (tags.Taggable, error) {
		defer os.Remove(r.dir.captured())
		text, err := r.capture(ctx, r.dir.captured(), "providers", "schema", "-json")
		if err != nil {
			return nil, err
		}
		return tags.ReadSchemas(text)
	})
}

// Check runs the checks on the last plan. Plan does so itself, unless the request says CheckLater.
func (r *Run) Check(ctx context.Context, req PlanRequest) (check.Report, error) {
	if !req.hasChecks() {
		return check.Report{}, nil
	}
	step := Step{Name: "checks", Start: time.Now()}
	plan, err := subject.ReadPlan(r.dir.planJSON())
	if err != nil {
		return check.Report{}, err
	}
	s := &subject.Subject{
		Machine: r.host.Checks, Config: r.checking.config, Plan: plan, Run: r.describe(req),
		Workspace: r.manifest.Workspace, Scratch: filepath.Join(r.spec.PrivateDir, "checks"), Find: r.findCheckProgram,
		Sandbox: r.host.Sandbox.Writing(r.dir.temp()),
	}
	s.Env = slices.Concat(r.host.Env, s.Env)
	if r.temp != "" {
		s.Env = append(s.Env, "TMPDIR="+r.temp)
	}
	for _, v := range r.spec.Env {
		s.RunEnv = append(s.RunEnv, v.Key+"="+v.Value)
	}
	var report check.Report
	// The checks follow no link in the configuration, and their programs have sandboxes of their own.
	if err := sandbox.Outside(func() error {
		if err := os.MkdirAll(s.Scratch, 0o700); err != nil {
			return err
		}
		defer os.RemoveAll(s.Scratch)
		report = suite.Run(ctx, s, req.Checks, r.checking.tagging)
		if s.Sandbox != nil {
			sandbox.EndChildren()
		}
		return nil
	}); err != nil {
		return check.Report{}, err
	}
	report.Results = append(r.judgeSources(req).Results, report.Results...)
	r.maskReport(report)
	if r.spec.OnStep != nil {
		step.End, step.Failed = time.Now(), report.Blocked()
		r.spec.OnStep(step)
	}
	return report, context.Cause(ctx)
}

func (r *Run) findCheckProgram(name string) (string, error) {
	if program := r.host.Engines.Program(name); program != "" {
		return program, nil
	}
	return "", fmt.Errorf(`%s is not installed; put it on PATH, or run "loam tools install %[1]s"`, name)
}

// describe completes PlanRequest.About.
func (r *Run) describe(req PlanRequest) check.RunInfo {
	run := req.About
	run.IsDestroy, run.Refresh, run.RefreshOnly = req.Destroy, !req.SkipRefresh, req.RefreshOnly
	run.TargetAddrs, run.ReplaceAddrs = append([]string{}, req.Targets...), append([]string{}, req.Replace...)
	run.Workspace.Name, run.Workspace.Tags = cmp.Or(run.Workspace.Name, r.manifest.Workspace), append([]string{}, run.Workspace.Tags...)
	run.Workspace.WorkingDirectory = req.WorkingDirectory
	if run.CreatedAt.IsZero() {
		run.CreatedAt = time.Now().UTC()
	}
	run.Variables = map[string]check.VariableInfo{}
	for _, v := range r.spec.Env {
		run.Variables[v.Key] = check.VariableInfo{Category: "env", Sensitive: v.Sensitive}
	}
	for _, v := range req.Variables {
		run.Variables[v.Key] = check.VariableInfo{Category: "terraform", Sensitive: v.Sensitive}
	}
	return run
}

// maskReport hides secrets, which a policy's message or a program's error may quote.
func (r *Run) maskReport(report check.Report) {
	clean := func(text *string) {
		*text = shorten(r.masker.mask(strings.NewReplacer(string(r.dir)+"/", "", r.spec.PrivateDir+"/", "").Replace(*text)))
	}
	for i := range report.Results {
		result := &report.Results[i]
		clean(&result.Reason)
		for j := range result.Findings {
			clean(&result.Findings[j].Message)
			result.Findings[j].Resource = r.masker.maskAddress(result.Findings[j].Resource)
		}
		if result.Cost != nil {
			for j := range result.Cost.Resources {
				clean(&result.Cost.Resources[j].Note)
				result.Cost.Resources[j].Address = r.masker.maskAddress(result.Cost.Resources[j].Address)
			}
		}
	}
}
