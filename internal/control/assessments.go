package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/riverqueue/river"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// Assessment returns what the latest health assessment of a workspace's present state found.
func (s *Session) Assessment(workspaceID string) (*model.Assessment, error) {
	a, _, err := inWorkspace(s, store.Assessments, workspaceID, model.ReadRuns, func(a *model.Assessment) string { return a.ID })
	if err == nil && a.Result == nil {
		return nil, store.Assessments.NotFound()
	}
	return a, err
}

// UnhealthyAssessments lists the assessments in an organization that found drift or a failed check, or failed themselves.
func (s *Session) UnhealthyAssessments(organization string) ([]*model.Assessment, error) {
	if _, err := s.Organization(organization); err != nil {
		return nil, err
	}
	all, err := s.tx.AssessmentsOf(organization, s.rights.visible(organization, model.ReadRuns))
	return slices.DeleteFunc(all, func(a *model.Assessment) bool { return len(a.Result.Triggers()) == 0 }), err
}

// Assess starts a health assessment ahead of its schedule.
func (s *Session) Assess(workspaceID string) error {
	w, err := s.workspace(workspaceID, model.PlanRuns)
	if err != nil {
		return err
	}
	if w.CurrentStateID == "" || w.CurrentConfigurationID == "" {
		return model.Conflict("workspace %s has nothing to assess until it has a configuration and a state", w.Name)
	}
	return s.startAssessment(w)
}

// startAssessment plans what was last applied, as a newer configuration would show as drift.
func (s *Session) startAssessment(w *model.Workspace) error {
	run, configurationID := newRun(w, model.SourceAssessment, ""), w.CurrentConfigurationID
	run.PlanOnly, run.Message = true, "Health assessment"
	applied, err := s.tx.LastAppliedRun(w.ID)
	if err != nil {
		return err
	}
	if applied != nil {
		configurationID, run.Variables, run.WorkingDirectory = applied.ConfigurationID, applied.Variables, applied.WorkingDirectory
	}
	configuration, err := store.Configurations.Get(s.tx, configurationID)
	if err != nil {
		return err
	}
	if err := s.startRun(w, configuration, run); err != nil {
		return err
	}
	a, err := store.Assessments.Get(s.tx, w.ID)
	save := store.Assessments.Update
	if errors.Is(err, model.ErrNotFound) {
		a, save = &model.Assessment{ID: w.ID}, store.Assessments.Insert
	} else if err != nil {
		return err
	}
	a.StartedRunID, a.StartedAt = run.ID, s.now
	return save(s.tx, a)
}

// forgetAssessment drops a finding that a new state or a successful run has overtaken. If that was of something wrong, or
// is still to come, the next assessment is due at once.
func (s *Session) forgetAssessment(w *model.Workspace) error {
	a, err := store.Assessments.Get(s.tx, w.ID)
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	started, err := store.Runs.Get(s.tx, a.StartedRunID)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if len(a.Result.Triggers()) > 0 || (err == nil && !started.Status.Final()) {
		a.StartedRunID = ""
	}
	a.Result = nil
	return store.Assessments.Update(s.tx, a)
}

// overtakeAssessment is for the end of a run. One that puts drift right may leave the state's bytes as they were.
func (f flow) overtakeAssessment(status model.RunStatus) error {
	if status == model.RunApplied || (status == model.RunPlannedAndFinished && f.run.PlansUnderLock()) {
		return f.forgetAssessment(f.workspace)
	}
	return nil
}

type scheduleWork struct{}

func (scheduleWork) Kind() string { return "schedule-assessments" }

// assessmentsPerLook keeps assessments from filling the queues that people's runs wait in.
const assessmentsPerLook = 20

func (c *Service) scheduleAssessments(ctx context.Context, _ *river.Job[scheduleWork]) error {
	return c.Update(ctx, theServer, func(s *Session) error {
		due, err := s.tx.DueForAssessment(s.now.Add(-c.config.AssessmentInterval), assessmentsPerLook)
		for _, w := range due {
			err = cmp.Or(err, s.startAssessment(w))
		}
		return err
	})
}

type judgeWork struct {
	RunID string `json:"runID"`
}

func (judgeWork) Kind() string { return "judge-assessment" }

// judgeAssessment reads the plan of an assessment that has ended.
func (c *Service) judgeAssessment(ctx context.Context, job *river.Job[judgeWork]) error {
	result := &model.AssessmentResult{RunID: job.Args.RunID, At: c.now()}
	var run *model.Run
	var content *Content
	err := c.View(ctx, theServer, func(s *Session) (err error) {
		run, err = store.Runs.Get(s.tx, result.RunID)
		if err != nil {
			return err
		}
		if run.Status != model.RunPlannedAndFinished {
			result.Error = cmp.Or(run.Error, "The plan was canceled.")
			return nil
		}
		content, err = s.content(run.PlanJSONBlobID)
		return err
	})
	if content != nil && err == nil {
		var plan *tffile.Plan
		if plan, err = c.readPlan(ctx, content); err == nil {
			result.Assess(run, plan)
		} else if refusal, ok := errors.AsType[*model.Error](err); ok {
			result.Error, err = refusal.Detail, nil
		}
	}
	if err == nil {
		err = c.Update(ctx, theServer, func(s *Session) error { return s.recordAssessment(result) })
	}
	if errors.Is(err, model.ErrNotFound) {
		return nil // The workspace is gone.
	}
	return err
}

// recordAssessment notifies of what the last result did not already say.
func (s *Session) recordAssessment(result *model.AssessmentResult) error {
	f, err := s.loadFlow(result.RunID)
	if err != nil || (f.stale() && result.Error == "") {
		return err
	}
	a, err := store.Assessments.Get(s.tx, f.workspace.ID)
	if err != nil || a.StartedRunID != result.RunID {
		return err
	}
	known := a.Result.Triggers()
	for _, trigger := range result.Triggers() {
		if !slices.Contains(known, trigger) {
			err = cmp.Or(err, f.send(model.Notice{Trigger: trigger, Assessment: new(result.Figures())}))
		}
	}
	a.Result = result
	s.notifyWorkspace(f.workspace)
	return cmp.Or(err, store.Assessments.Update(s.tx, a))
}
