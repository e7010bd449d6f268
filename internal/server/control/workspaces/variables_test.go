package workspaces_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	ct "github.com/loam-iac/loam/internal/server/control/controltest"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func setVariable(w *ct.World, owner workspaces.VariableOwner, settings model.VariableSettings) *model.Variable {
	settings.Category = model.CategoryInput
	return ct.Get(w.Admin, func(s *session.Session) (*model.Variable, error) {
		return workspaces.CreateVariable(s, owner, ct.Set(settings))
	})
}

func TestEachStrongerVariableWins(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	newSet := func(settings model.VariableSetSettings) workspaces.VariableOwner {
		set := ct.Get(w.Admin, func(s *session.Session) (*model.VariableSet, error) {
			return workspaces.CreateVariableSet(s, ct.Organization, "", ct.Set(settings))
		})
		return workspaces.VariableOwner{SetID: set.ID}
	}
	global := newSet(model.VariableSetSettings{Name: "a", Global: true})
	ofProject := newSet(model.VariableSetSettings{Name: "b"})
	direct := newSet(model.VariableSetSettings{Name: "c"})
	priority := newSet(model.VariableSetSettings{Name: "d", Global: true, Priority: true})
	w.Admin.Do(func(s *session.Session) error {
		return workspaces.ChangeSetProjects(s, ofProject.SetID, session.AddLinks, []string{web.ProjectID})
	})
	w.Admin.Do(func(s *session.Session) error {
		return workspaces.ChangeSetWorkspaces(s, direct.SetID, session.AddLinks, []string{web.ID})
	})
	require.Subset(t, w.Audit(), []string{
		"acme: create variable_set (applies to every workspace)",
		"acme: update set_projects (added project Default Project)",
		"acme/web: update set_workspaces (added workspace web)",
	})

	for i, owner := range []workspaces.VariableOwner{global, ofProject, direct, {WorkspaceID: web.ID}, priority} {
		setVariable(w, owner, model.VariableSettings{Key: "region", Value: strconv.Itoa(i)})
		effective := ct.Read(w.Admin, workspaces.EffectiveVariables, web.ID)
		require.Len(t, effective, 1)
		require.Equal(t, strconv.Itoa(i), effective[0].Value)
	}
}

func TestSensitiveValueReachesOnlyTheAgent(t *testing.T) {
	w := ct.New(t)
	web := w.Workspace("web")
	owner := workspaces.VariableOwner{WorkspaceID: web.ID}
	secret := setVariable(w, owner, model.VariableSettings{Key: "password", Value: "hunter2", Sensitive: true})
	require.Empty(t, secret.Value)
	require.Empty(t, ct.Read(w.Admin, workspaces.WorkspaceVariable, secret.ID).Value)
	require.Empty(t, ct.Read(w.Admin, workspaces.EffectiveVariables, web.ID)[0].Value)
	for _, event := range w.Events() {
		require.NotContains(t, fmt.Sprint(*event), "hunter2")
	}

	for name, reveal := range map[string]func(*model.VariableSettings){
		"not sensitive": func(v *model.VariableSettings) { v.Sensitive = false },
		"another key":   func(v *model.VariableSettings) { v.Key = "greeting" },
		"environment":   func(v *model.VariableSettings) { v.Category = model.CategoryEnv },
	} {
		err := w.Admin.Try(func(s *session.Session) error {
			return ct.Err(workspaces.UpdateVariable(s, owner, secret.ID, ct.Change(reveal)))
		})
		require.ErrorIs(t, err, model.ErrInvalid, name)
	}

	w.Admin.StartRun(web)
	require.Equal(t, "hunter2", w.Agent().Claim().Variables[0].Value)
}
