package workspace

import (
	"context"
	"fmt"
	"slices"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func (p *pass) runTaskChanges(ctx context.Context) ([]reconcile.Change, error) {
	want := map[string]v1alpha2.RunTask{}
	for i, task := range p.spec.RunTasks {
		id, err := p.TFE.RunTaskID(ctx, p.Org, tfeclient.Ref(task.RunTaskRef))
		if err != nil {
			return nil, fmt.Errorf("spec.runTasks[%d]: %w", i, err)
		}
		want[id] = task
	}
	have, err := list(ctx, p, len(want), p.TFE.WorkspaceTasks)
	return reconcile.Set[v1alpha2.RunTask, *tfe.WorkspaceRunTask]{
		Noun: "run task", Want: want, Have: have,
		Key: func(t *tfe.WorkspaceRunTask) string { return t.RunTask.ID },
		Equal: func(task v1alpha2.RunTask, t *tfe.WorkspaceRunTask) bool {
			return task.EnforcementLevel == string(t.EnforcementLevel) && slices.Equal(*stages(task), t.Stages)
		},
		Create: func(ctx context.Context, taskID string, task v1alpha2.RunTask) error {
			_, err := p.TFE.WorkspaceRunTasks.Create(ctx, p.remote.ID, tfe.WorkspaceRunTaskCreateOptions{
				RunTask: &tfe.RunTask{ID: taskID}, EnforcementLevel: tfe.TaskEnforcementLevel(task.EnforcementLevel), Stages: stages(task),
			})
			return err
		},
		Update: func(ctx context.Context, task v1alpha2.RunTask, t *tfe.WorkspaceRunTask) error {
			_, err := p.TFE.WorkspaceRunTasks.Update(ctx, p.remote.ID, t.ID, tfe.WorkspaceRunTaskUpdateOptions{
				EnforcementLevel: tfe.TaskEnforcementLevel(task.EnforcementLevel), Stages: stages(task),
			})
			return err
		},
		Delete: func(ctx context.Context, t *tfe.WorkspaceRunTask) error {
			return p.TFE.WorkspaceRunTasks.Delete(ctx, p.remote.ID, t.ID)
		},
	}.Changes(), err
}

func stages(task v1alpha2.RunTask) *[]tfe.Stage { return &[]tfe.Stage{tfe.Stage(task.Stage)} }
