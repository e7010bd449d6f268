package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/protocol/workload"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/issuer"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/runs"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/signing"
	"github.com/loam-iac/loam/internal/server/store"
)

// Assignment is all that an agent needs for a job. It holds secrets.
type Assignment struct {
	Job       *model.Job
	Run       *model.Run
	Workspace *model.Workspace
	Project   string
	Variables []model.GivenVariable
	SSHKey    string
	JobToken  string
	RunToken  string
	Lease     time.Duration
	// Component is set for a component of a Stack.
	Component *work.Spec
	// PolicySets and About are set for a plan under policy sets.
	PolicySets []model.GivenPolicySet
	About      check.RunInfo
	// ReuseModules is whether a plan must use the modules of JobModules.
	ReuseModules bool
	// DescribeState is whether a plan should report what its encrypted state holds.
	DescribeState bool
	// Identity is set for a run that is not a component's.
	Identity workload.Grant
}

// Claim gives an agent the oldest job of its pool, and waits a while for one. It returns nil if none came.
func Claim(ctx context.Context, c *session.Service, caller session.Caller, agentID string, wait time.Duration) (*Assignment, error) {
	offers, unsubscribe := c.Store.Subscribe(func(change model.Change) bool {
		return change.Kind == model.ChangedQueue && change.PoolID == caller.Token().PoolID
	})
	defer unsubscribe()
	timeout := time.After(wait)
	for {
		var agent *model.Agent
		var assignment *Assignment
		err := c.Update(ctx, caller, func(s *session.Session) (err error) {
			if agent, err = pools.CheckIn(trusted.Of(s), agentID); err == nil {
				assignment, err = claim(s, agent)
			}
			return err
		})
		if err == nil && assignment != nil && assignment.Workspace.IsComponent() {
			assignment.Component, err = stacks.ComponentSpec(ctx, trusted.ServiceOf(c), assignment.Run, assignment.Job.Phase)
		} else if err == nil && assignment != nil {
			assignment.Identity, err = grantIdentity(ctx, c, assignment)
		}
		if err != nil || assignment != nil {
			return assignment, err
		}
		for waiting := true; waiting; {
			select {
			case <-timeout:
				return nil, nil
			case <-c.Draining():
				return nil, nil
			case <-ctx.Done():
				return nil, c.Update(context.WithoutCancel(ctx), caller, func(s *session.Session) error {
					return pools.HangUp(trusted.Of(s), agent)
				})
			case <-offers:
			}
			// Every idle agent of the pool wakes. Those that come too late find out without a write.
			err := c.Store.View(ctx, func(tx *store.Tx) error {
				job, err := tx.NextJob(agent.PoolID)
				waiting = job == nil
				return err
			})
			if err != nil && ctx.Err() == nil {
				return nil, err
			}
		}
	}
}

func claim(s *session.Session, agent *model.Agent) (*Assignment, error) {
	if err := returnUnstarted(s, agent); err != nil {
		return nil, err
	}
	job, err := s.Tx.NextJob(agent.PoolID)
	if err != nil {
		return nil, err
	}
	if job == nil {
		return nil, pools.SaveAgent(trusted.Of(s), agent, model.AgentIdle)
	}
	life, err := runs.Load(trusted.Of(s), job.RunID)
	if err != nil {
		return nil, err
	}
	log, err := store.Blobs.Get(s.Tx, job.ID)
	if err != nil {
		return nil, err
	}
	job.Claim(agent.ID, s.Now.Add(s.Service.Config.Lease))
	job.LogStart = log.Size
	if err := store.Jobs.Update(s.Tx, job); err != nil {
		return nil, err
	}
	if job.Phase == model.PhasePlan {
		if err := fixInputs(life); err != nil {
			return nil, err
		}
		if err := life.SettlePolicySets(); err != nil {
			return nil, err
		}
	}
	if err := pools.SaveAgent(trusted.Of(s), agent, model.AgentBusy); err != nil {
		return nil, err
	}
	return assign(life, job)
}

// returnUnstarted queues again what an agent claimed without hearing the answer.
func returnUnstarted(s *session.Session, agent *model.Agent) error {
	jobs, err := s.Tx.UnstartedClaims(agent.ID)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		life, err := runs.Load(trusted.Of(s), job.RunID)
		if err != nil {
			return err
		}
		if err := life.OfferJob(job); err != nil {
			return err
		}
	}
	return nil
}

// fixInputs settles the state and the variables that the plan is made from. Its apply gets the same.
func fixInputs(life runs.Lifecycle) error {
	variables, err := workspaces.MergedVariables(trusted.Of(life.Session), life.Workspace, life.Run.Variables)
	if err != nil {
		return err
	}
	inputs := &model.RunInputs{ID: life.Run.ID}
	life.Run.SensitiveInputs = []string{}
	for _, v := range variables {
		inputs.Variables = append(inputs.Variables, model.GivenVariable{VariableSettings: v.VariableSettings, Priority: v.Priority})
		if input := v.Input(); v.Sensitive && input != "" {
			life.Run.SensitiveInputs = append(life.Run.SensitiveInputs, input)
		}
	}
	if err := store.RunInputs.Delete(life.Tx, life.Run.ID); err != nil {
		return err
	}
	if err := store.RunInputs.Insert(life.Tx, inputs); err != nil {
		return err
	}
	life.Run.BaseStateID, life.Run.HeadStateID = life.Workspace.CurrentStateID, life.Workspace.CurrentStateID
	return store.Runs.Update(life.Tx, life.Run)
}

func assign(life runs.Lifecycle, job *model.Job) (*Assignment, error) {
	inputs, err := store.RunInputs.Get(life.Tx, life.Run.ID)
	if err != nil {
		return nil, err
	}
	project, err := store.Projects.Get(life.Tx, life.Workspace.ProjectID)
	if err != nil {
		return nil, err
	}
	a := &Assignment{
		Job: job, Run: life.Run, Workspace: life.Workspace, Project: project.Name, Variables: inputs.Variables,
		Lease: life.Service.Config.Lease,
	}
	key, err := store.SSHKeys.Get(life.Tx, life.Workspace.SSHKeyID)
	if err == nil {
		a.SSHKey = key.Value
	} else if !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	if err := assignPolicySets(life, a); err != nil {
		return nil, err
	}
	if job.Phase == model.PhasePlan {
		earlier, err := life.ModulesToReuse()
		if err != nil {
			return nil, err
		}
		a.ReuseModules = earlier != nil
		if a.DescribeState, err = life.PlanMayDescribeState(); err != nil {
			return nil, err
		}
	}
	if a.JobToken, err = life.IssueToken(&model.Token{Kind: model.TokenJob, JobID: job.ID, Fence: job.Fence}); err != nil {
		return nil, err
	}
	a.RunToken, err = life.IssueToken(&model.Token{Kind: model.TokenRun, JobID: job.ID, Fence: job.Fence})
	return a, err
}

// DeregisterAgent marks an agent as exited.
func DeregisterAgent(s *session.Session, id string) error {
	agent, _, err := pools.CallersAgent(trusted.Of(s), id)
	if err != nil {
		return err
	}
	if err := returnUnstarted(s, agent); err != nil {
		return err
	}
	agent.LastPingAt = s.Now
	return pools.SaveAgent(trusted.Of(s), agent, model.AgentExited)
}

// assignPolicySets gives a plan its policy sets, and what their policies learn of the run.
func assignPolicySets(life runs.Lifecycle, a *Assignment) error {
	checks, err := life.Tx.ChecksOf(life.Run.ID)
	if err != nil || checks == nil || a.Job.Phase != model.PhasePlan {
		return err
	}
	run, w := life.Run, life.Workspace
	a.PolicySets, a.About = checks.PolicySets, check.RunInfo{
		ID: run.ID, CreatedAt: run.CreatedAt, Message: run.Message, Speculative: run.PlanOnly,
		Organization: check.Named{Name: run.Organization}, Project: check.Named{ID: w.ProjectID, Name: a.Project},
		Workspace: check.WorkspaceInfo{
			ID: w.ID, Name: w.Name, CreatedAt: w.CreatedAt, Description: w.Description, ExecutionMode: string(w.ExecutionMode),
			AutoApply: w.AutoApply,
		},
	}
	if a.About.CreatedBy, err = life.NameOf(run.CreatedBy); err != nil {
		return err
	}
	configuration, err := store.Configurations.Get(life.Tx, run.ConfigurationID)
	if err != nil {
		return err
	}
	if configuration.Commit != nil {
		a.About.CommitSHA = configuration.Commit.SHA
	}
	a.About.Workspace.Tags, err = store.WorkspaceTags.Targets(life.Tx, w.ID)
	return err
}

// grantIdentity mints the tokens that a run's environment variables ask for.
func grantIdentity(ctx context.Context, c *session.Service, a *Assignment) (workload.Grant, error) {
	env := workload.Env{}
	for _, v := range a.Variables {
		if v.Category == model.CategoryEnv {
			env[v.Key] = v.Value
		}
	}
	audiences, problem := env.Audiences()
	if problem != nil || len(audiences) == 0 {
		return workload.Refusal(problem), nil
	}
	keys, err := issuer.Keys(ctx, trusted.ServiceOf(c))
	if err != nil {
		return workload.Grant{}, err
	}
	w, grant := a.Workspace, workload.Grant{Tokens: map[string]string{}}
	claims := signing.RunClaims{
		Phase: string(a.Job.Phase), RunID: a.Run.ID, WorkspaceID: w.ID, WorkspaceName: w.Name,
		Owner: signing.Owner{ProjectID: w.ProjectID, ProjectName: a.Project, OrganizationID: w.Organization, OrganizationName: w.Organization},
	}
	for use, audience := range audiences {
		if grant.Tokens[use], problem = keys[0].MintForRun(c.Config.BaseURL, audience, claims, c.Now()); problem != nil {
			return workload.Refusal(problem), nil
		}
	}
	return grant, nil
}
