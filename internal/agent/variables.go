package agent

import (
	"github.com/loam-iac/loam/internal/agentproto"
	"github.com/loam-iac/loam/internal/runner"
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
		if v.Env {
			env = append(env, runner.Variable{Key: v.Key, Value: v.Value, Sensitive: v.Sensitive})
		} else {
			inputs = append(inputs, runner.Variable{Key: v.Key, Value: v.Value, HCL: v.HCL, Sensitive: v.Sensitive})
		}
	}
	return inputs, env
}
