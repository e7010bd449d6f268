package control

import (
	"context"
	"errors"
	"time"

	"github.com/loam-iac/loam/internal/check"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/work"
	"github.com/loam-iac/loam/internal/store"
	"github.com/loam-iac/loam/internal/workload"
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
	// Guards and About are set for a plan under policy sets.
	Guards []model.Guard
	About  check.RunInfo
	// ReuseModules is whether a plan must use the modules of JobModules.
	ReuseModules bool
	// DescribeState is whether a plan should report what its encrypted state holds.
	DescribeState bool
	// Identity is set for a run that is not a component's.
	Identity workload.Grant
}

// Claim gives an agent the oldest job of its pool, and waits a while for one. It returns nil if none came.
func (c *Service) Claim(ctx context.Context, caller Caller, agentID string, wait time.Duration) (*Assignment, error) {
	offers, unsubscribe := c.store.Subscribe(func(change model.Change) bool {
		return change.Kind == model.ChangedQueue && change.PoolID == caller.token.PoolID
	})
	defer unsubscribe()
	timeout := time.After(wait)
	for {
		var agent *model.Agent
		var assignment *Assignment
		err := c.Update(ctx, caller, func(s *Session) (err error) {
			if agent, err = s.checkIn(agentID); err == nil {
				assignment, err = s.claim(agent)
			}
			return err
		})
		if err == nil && assignment != nil && assignment.Workspace.StackID != "" {
			assignment.Component, err = c.componentSpec(ctx, assignment)
		} else if err == nil && assignment != nil {
			assignment.Identity, err = c.grantIdentity(ctx, assignment)
		}
		if err != nil || assignment != nil {
			return assignment, err
		}
		for waiting := true; waiting; {
			select {
			case <-timeout:
				return nil, nil
			case <-c.draining:
				return nil, nil
			case <-ctx.Done():
				return nil, c.Update(context.WithoutCancel(ctx), caller, func(s *Session) error { return s.hangUp(agent) })
			case <-offers:
			}
			// Every idle agent of the pool wakes. Those that come too late find out without a write.
			err := c.store.View(ctx, func(tx *store.Tx) error {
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

func (s *Session) claim(agent *model.Agent) (*Assignment, error) {
	if err := s.returnUnstarted(agent); err != nil {
		return nil, err
	}
	job, err := s.tx.NextJob(agent.PoolID)
	if err != nil {
		return nil, err
	}
	if job == nil {
		return nil, s.saveAgent(agent, model.AgentIdle)
	}
	f, err := s.loadFlow(job.RunID)
	if err != nil {
		return nil, err
	}
	log, err := store.Blobs.Get(s.tx, job.ID)
	if err != nil {
		return nil, err
	}
	job.Claim(agent.ID, s.now.Add(s.service.config.Lease))
	job.LogStart = log.Size
	if err := store.Jobs.Update(s.tx, job); err != nil {
		return nil, err
	}
	if job.Phase == model.PhasePlan {
		if err := f.fixInputs(); err != nil {
			return nil, err
		}
		if err := f.guard(); err != nil {
			return nil, err
		}
	}
	if err := s.saveAgent(agent, model.AgentBusy); err != nil {
		return nil, err
	}
	return f.assign(job)
}

// returnUnstarted queues again what an agent claimed without hearing the answer.
func (s *Session) returnUnstarted(agent *model.Agent) error {
	jobs, err := s.tx.UnstartedClaims(agent.ID)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		f, err := s.loadFlow(job.RunID)
		if err != nil {
			return err
		}
		if err := f.offer(job); err != nil {
			return err
		}
	}
	return nil
}

// fixInputs settles the state and the variables that the plan is made from. Its apply gets the same.
func (f flow) fixInputs() error {
	variables, err := f.mergedVariables(f.workspace, f.run.Variables)
	if err != nil {
		return err
	}
	inputs := &model.RunInputs{ID: f.run.ID}
	f.run.SensitiveInputs = []string{}
	for _, v := range variables {
		inputs.Variables = append(inputs.Variables, model.GivenVariable{VariableSettings: v.VariableSettings, Priority: v.Priority})
		if input := v.Input(); v.Sensitive && input != "" {
			f.run.SensitiveInputs = append(f.run.SensitiveInputs, input)
		}
	}
	if err := store.RunInputs.Delete(f.tx, f.run.ID); err != nil {
		return err
	}
	if err := store.RunInputs.Insert(f.tx, inputs); err != nil {
		return err
	}
	f.run.BaseStateID, f.run.HeadStateID = f.workspace.CurrentStateID, f.workspace.CurrentStateID
	return store.Runs.Update(f.tx, f.run)
}

func (f flow) assign(job *model.Job) (*Assignment, error) {
	inputs, err := store.RunInputs.Get(f.tx, f.run.ID)
	if err != nil {
		return nil, err
	}
	project, err := store.Projects.Get(f.tx, f.workspace.ProjectID)
	if err != nil {
		return nil, err
	}
	a := &Assignment{Job: job, Run: f.run, Workspace: f.workspace, Project: project.Name, Variables: inputs.Variables, Lease: f.service.config.Lease}
	key, err := store.SSHKeys.Get(f.tx, f.workspace.SSHKeyID)
	if err == nil {
		a.SSHKey = key.Value
	} else if !errors.Is(err, model.ErrNotFound) {
		return nil, err
	}
	if err := f.assignGuards(a); err != nil {
		return nil, err
	}
	if job.Phase == model.PhasePlan {
		earlier, err := f.modulesToReuse()
		if err != nil {
			return nil, err
		}
		a.ReuseModules = earlier != nil
		if a.DescribeState, err = f.planMayDescribeState(); err != nil {
			return nil, err
		}
	}
	if a.JobToken, err = f.issue(&model.Token{Kind: model.TokenJob, JobID: job.ID, Fence: job.Fence}); err != nil {
		return nil, err
	}
	a.RunToken, err = f.issue(&model.Token{Kind: model.TokenRun, JobID: job.ID, Fence: job.Fence})
	return a, err
}
