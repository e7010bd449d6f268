// Package lint runs tflint.
package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Program is the linter's name.
const Program = "tflint"

var severities = map[string]check.Severity{"error": check.High, "warning": check.Medium}

type place struct {
	File  string `json:"filename"`
	Start struct {
		Line int `json:"line"`
	} `json:"start"`
}

type output struct {
	Issues []struct {
		Rule    struct{ Name, Severity, Link string }
		Message string
		Range   place
	}
	Errors []struct {
		Summary, Message string
		Range            *place
	}
}

// Run lints the root module, or the module that a mere wrapper calls.
func Run(ctx context.Context, s *subject.Subject, set check.Set) ([]check.Finding, error) {
	settings := set.Settings.Lint
	program, err := s.Find(Program)
	if err != nil {
		return nil, err
	}
	copied, err := s.Copy(slices.Concat(s.Config.Files, s.Config.Added), subject.HonoursComments(set, settings.IgnoreComments))
	if err != nil {
		return nil, err
	}
	dir := target(s.Config)
	config, err := configuration(set, filepath.Join(s.Config.Dir, dir))
	if err != nil {
		return nil, err
	}
	configFile := filepath.Join(copied.Dir, "tflint.hcl")
	if err := os.WriteFile(configFile, config, 0o600); err != nil {
		return nil, err
	}
	// Left to itself, tflint would first look for plugins among the module's files.
	plugins := cmp.Or(subject.Getenv(s.Env, "TFLINT_PLUGIN_DIR"),
		filepath.Join(cmp.Or(subject.Getenv(s.Env, "HOME"), copied.Dir), ".tflint.d", "plugins"))
	env := []string{"TFLINT_PLUGIN_DIR=" + plugins, "TFLINT_DISABLE_VERSION_CHECK=1", "TF_WORKSPACE=" + s.Workspace}
	tflint := func(writes string, args ...string) (subject.Output, error) {
		command := subject.Program{
			Path: program, Dir: copied.Path(dir), Env: env, Reads: []string{copied.Dir, plugins}, Writes: []string{writes},
		}
		return s.Exec(ctx, command, append(args, "--no-color", "--config="+configFile)...)
	}
	args := []string{"--format=json", "--force", "--call-module-type=none"}
	if dir == s.Config.Root {
		args = []string{"--format=json", "--force", "--var-file=" + copied.Variables}
	}
	found, err := decode(tflint(copied.Dir, args...))
	if err != nil && strings.Contains(err.Error(), "tflint --init") {
		if err := installPlugins(plugins, tflint); err != nil {
			return nil, err
		}
		found, err = decode(tflint(copied.Dir, args...))
	}

	var findings []check.Finding
	for _, issue := range found.Issues {
		f := check.Finding{
			Rule: issue.Rule.Name, Severity: cmp.Or(severities[issue.Rule.Severity], check.Low), Message: issue.Message, Link: issue.Rule.Link,
			File: path.Join(dir, issue.Range.File), Line: issue.Range.Start.Line,
		}
		if file := copied.Original(dir, issue.Range.File); file != nil {
			f.File = file.Path
			if addresses := s.Config.AddressesAt(file, f.Line); len(addresses) > 0 {
				f.Resource = addresses[0]
			}
		}
		added := slices.ContainsFunc(s.Config.Added, func(file *subject.File) bool { return file.Path == f.File })
		if f.Severity.AtLeast(settings.MinSeverity) && !added {
			findings = append(findings, f)
		}
	}
	return findings, err
}

// installPlugins holds a lock, as tflint writes a plugin in place while another run may start it.
func installPlugins(dir string, tflint func(writes string, args ...string) (subject.Output, error)) error {
	lock := flock.New(filepath.Join(dir, ".lock"))
	if err := errors.Join(os.MkdirAll(dir, 0o755), lock.Lock()); err != nil {
		return fmt.Errorf("installing tflint's plugins: %w", err)
	}
	defer lock.Close()
	_, err := tflint(dir, "--init")
	return err
}

func decode(printed subject.Output, failure error) (found output, err error) {
	if err := json.Unmarshal(printed.Stdout, &found); err != nil {
		return output{}, cmp.Or(failure, fmt.Errorf("reading tflint's report: %w", err))
	}
	for _, problem := range found.Errors {
		at := ""
		if problem.Range != nil {
			at = fmt.Sprintf("%s:%d: ", path.Base(problem.Range.File), problem.Range.Start.Line)
		}
		err = errors.Join(err, fmt.Errorf("tflint: %s%s", at, strings.TrimPrefix(problem.Summary+": "+problem.Message, ": ")))
	}
	return found, cmp.Or(err, failure)
}

// target returns the directory to lint. The root that loam generates for a Module or for a Stack's component
// only calls one module, and is not its author's to mend.
func target(config *subject.Config) string {
	var calls []string
	others := false
	for _, file := range config.FilesIn(config.Root) {
		for _, block := range file.Blocks {
			switch block.Type {
			case "module":
				calls = append(calls, block.Labels[0])
			case "variable", "output":
				// A wrapper passes values in and out.
			default:
				others = true
			}
		}
	}
	if len(calls) == 1 && (!others || strings.HasPrefix(config.Root, ".loam")) {
		return cmp.Or(config.Calls[calls[0]], config.Root)
	}
	return config.Root
}
