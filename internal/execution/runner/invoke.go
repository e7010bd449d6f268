package runner

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/execution/engine"
)

// invocation is an engine command, and what to do with its output.
type invocation struct {
	args []string
	// defaults yield to the run's own variables, and env replaces them.
	defaults, env []string
	stdout        *os.File
	// reserve is the room that its output is sure of.
	reserve int64
	// follow takes the output in place of the log.
	follow func(lines []byte)
	// savesPlan lets a sandboxed command write the plan's file.
	savesPlan bool
	// quiet keeps the output out of the log unless the command fails.
	quiet bool
	// alsoOK is an exit status other than 0 that means success.
	alsoOK int
	// diagnostics gives the errors that follow has seen.
	diagnostics func() string
}

// invoke runs the engine, and returns a failure with the engine's own diagnostics.
func (r *Run) invoke(ctx context.Context, in invocation) (status int, err error) {
	step := Step{Name: in.args[0], Start: time.Now()}
	var output bytes.Buffer
	if in.follow == nil {
		in.diagnostics = func() string { return diagnosticsIn(output.String()) }
		in.follow = func(lines []byte) {
			keepTail(&output, lines)
			if !in.quiet {
				r.log(string(lines))
			}
		}
	}
	dir, first := r.start()
	status, err = r.engine.Run(ctx, engine.Command{
		Args: slices.Concat(first, in.args[:1], r.spec.Flags[step.Name], in.args[1:]),
		// A program takes the path of its directory from PWD, as long as that leads there.
		Dir: dir, Env: slices.Concat(in.defaults, r.env, in.env, []string{"PWD=" + dir}),
		Output: r.dir.output(), Reserve: in.reserve, Stdout: in.stdout, Follow: in.follow, Kill: r.spec.Kill, Sandbox: r.sandboxFor(in),
	})
	r.removePipes()
	if err == nil && status != 0 && status != in.alsoOK {
		diagnostics := r.explainDenial(shorten(r.masker.mask(in.diagnostics())))
		err = &Failure{Command: r.engine.Name + " " + step.Name, Status: status, Diagnostics: diagnostics}
	}
	if err != nil && in.quiet {
		r.log(output.String())
	}
	if r.spec.OnStep != nil {
		step.End, step.Failed = time.Now(), err != nil
		r.spec.OnStep(step)
	}
	return status, err
}

// capture returns a command's standard output, which it also leaves in a file.
func (r *Run) capture(ctx context.Context, path string, args ...string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = r.invoke(ctx, invocation{args: args, stdout: file, quiet: true})
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (r *Run) log(text string) {
	if text != "" {
		_, _ = io.WriteString(r.spec.Log, r.masker.mask(text)) // A log that fails must not stop an apply.
	}
}

// parallelism turns TFE_PARALLELISM, which HCP Terraform's users set, into the engine's flag.
func (r *Run) parallelism() []string {
	for _, v := range r.spec.Env {
		if v.Key == "TFE_PARALLELISM" {
			return []string{"-parallelism=" + strings.TrimSpace(v.Value)}
		}
	}
	return nil
}
