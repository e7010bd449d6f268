package agent

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/workload"
)

// variablesOf sorts a job's variables by category, after those with which HCP Terraform describes a
// run. A configuration reads the latter by declaring an input variable of the same name.
func variablesOf(job *agentproto.Job) (inputs, env []runner.Variable) {
	for _, v := range []runner.Variable{
		{Key: "TFC_RUN_ID", Value: job.RunID},
		{Key: "TFC_WORKSPACE_ID", Value: job.WorkspaceID},
		{Key: "TFC_WORKSPACE_NAME", Value: job.Workspace},
		{Key: "TFC_WORKSPACE_SLUG", Value: job.Organization + "/" + job.Workspace},
		{Key: "TFC_PROJECT_NAME", Value: job.Project},
	} {
		env = append(env, v, runner.Variable{Key: "TF_VAR_" + v.Key, Value: v.Value})
	}
	for _, v := range job.Variables {
		if v.AlsoInput {
			// It comes first, as the later of two inputs wins.
			input := runner.Variable{Key: strings.TrimPrefix(v.Key, "TF_VAR_"), Value: v.Value, ByType: true, Sensitive: v.Sensitive}
			inputs = slices.Insert(inputs, 0, input)
		}
		if v.Env {
			env = append(env, runner.Variable{Key: v.Key, Value: v.Value, Sensitive: v.Sensitive})
		} else {
			inputs = append(inputs, runner.Variable{Key: v.Key, Value: v.Value, HCL: v.HCL, Sensitive: v.Sensitive})
		}
	}
	return inputs, env
}

// credentials returns the variables through which providers use the job's identity tokens.
func (w *work) credentials(ctx context.Context, dir *runDir) ([]runner.Variable, error) {
	env := workload.Env{}
	for _, v := range w.Job.Variables {
		if v.Env {
			env[v.Key] = v.Value
		}
	}
	settings, err := env.Credentials(ctx, w.Job.Identity, workload.Job{
		RunID: w.Job.RunID, Phase: string(w.Job.Phase), Dir: filepath.Join(dir.scratch(), "identity"),
	})
	variables := make([]runner.Variable, len(settings))
	for i, s := range settings {
		variables[i] = runner.Variable{Key: s.Key, Value: s.Value, Sensitive: s.Secret}
	}
	return variables, err
}
