package operator_test

import (
	"reflect"
	"regexp"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs"
	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/test/testtools"
)

const noBadText = `package terraform
deny contains sprintf("%s is bad in %s", [r.address, input.run.project.name]) if {
  some r in input.plan.resource_changes
  r.change.after.input == "bad"
}`

func fieldsOf(kind reflect.Type, path string) (fields []string) {
	for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice {
		kind = kind.Elem()
	}
	if kind.Kind() != reflect.Struct {
		return []string{path + " " + kind.Kind().String()}
	}
	for field := range kind.Fields() {
		fields = append(fields, fieldsOf(field.Type, path+"/"+field.Tag.Get("json"))...)
	}
	return fields
}

func TestThePolicySetKindHasEverySettingOfTheChecks(t *testing.T) {
	require.ElementsMatch(t, fieldsOf(reflect.TypeFor[check.Settings](), ""), fieldsOf(reflect.TypeFor[v1alpha1.Checks](), ""))
}

func TestPolicySet(t *testing.T) {
	e, ctx := start(t), t.Context()
	project := newProject(e, "p", "name: apps")
	projectID := project.Ready().Status.ID
	s := newPolicySet(e, "s", `
name: base
deletionPolicy: destroy
projects: [{name: apps}]
workspaces: [{name: later}]
checks: {cost: {maxMonthly: 99.5}}
files: {main.rego: %q}`, noBadText)
	require.Contains(t, s.Message(reconcile.ReasonNotFound), "spec.workspaces[0]")
	remote := func() *tfe.PolicySet { return testtools.Must(e.TFE.PolicySets.Read(ctx, s.Get().Status.ID))(t) }
	require.Equal(t, projectID, remote().Projects[0].ID, "the others are guarded meanwhile")
	newWorkspace(e, "w", "name: later").Ready()
	first := s.Ready().Status
	require.Equal(t, first.VersionID, remote().CurrentVersion.ID)

	project.Patch("spec: {name: renamed}")
	project.Ready()
	e.Proxy.Reset()
	s.Resync()
	require.Empty(t, e.Proxy.Writes())
	require.Equal(t, projectID, remote().Projects[0].ID, "a new name is no way out")

	testtools.Must(e.TFE.PolicySets.Update(ctx, first.ID, tfe.PolicySetUpdateOptions{Overridable: new(true)}))(t)
	e.Eventually(func(c *assert.CollectT) { assert.False(c, *remote().Overridable) })

	s.Patch(`spec: {global: true, projects: null, workspaces: null, excludedWorkspaces: [{name: later}], files: {more.rego: "package more"}}`)
	require.NotEqual(t, first.VersionID, s.Ready().Status.VersionID)
	set := remote()
	require.Equal(t, []any{true, 0, 0, 1}, []any{set.Global, len(set.Projects), len(set.Workspaces), len(set.WorkspaceExclusions)})

	s.Patch(`spec: {deletionPolicy: retain}`)
	s.Delete()
	s = newPolicySet(e, "other", "name: base\nadoptionPolicy: safe\ndeletionPolicy: destroy\nglobal: true\nchecks: {lint: {}}")
	s.Says("its files, its checks")
	s.Patch(`spec: {adoptionPolicy: force}`)
	s.Ready()
	s.Patch("spec: {checks: {lint: {config: ../outside}}}")
	require.Contains(t, s.Message(reconcile.ReasonInvalidSpec), "spec.checks.lint.config")
	s.Delete()
	s.Gone()
	_, err := e.TFE.PolicySets.Read(ctx, first.ID)
	require.ErrorIs(t, err, tfe.ErrResourceNotFound)
}

func TestAnOverridableSetHoldsModulesAndStacks(t *testing.T) {
	e, ctx := withAgent(t), t.Context()
	newPolicySet(e, "s", "name: base\nglobal: true\noverridable: true\nfiles: {main.rego: %q}\nchecks: %s", noBadText,
		"{lint: {minSeverity: HIGH}, security: {}, tags: {values: {team: web}}}").Ready()
	override := func(runID string) {
		testtools.Must(e.TFE.TaskStages.Override(ctx, testtools.Must(e.TFE.TaskStages.List(ctx, runID, nil))(t).Items[0].ID,
			tfe.TaskStageOverrideOptions{}))(t)
	}
	m := newModule(e, "m",
		"workspace: {name: m}\nmanagedWorkspace: {applyMethod: auto}\nmodule: {source: %q}\nvariables: [{name: text, value: bad}]",
		e.Source(echo))
	st := newStack(e, "st", "name: st\napplyMethod: auto\nfiles: %s", inline(t, deployment("dev", "bad")))

	const cause = "blocked by policy base (policy set base): module.this.terraform_data.thing is bad in Default Project\n"
	require.Contains(t, m.Message(runs.ReasonAwaitingOverride), cause)
	held := m.Get().Status.Run.ID
	ot.Object[*v1alpha2.Workspace](e, "m").Until(func(w *v1alpha2.Workspace) bool {
		return w.Status.Run != nil && w.Status.Run.Blocked != ""
	})
	m.Patch("spec: {variables: [{name: text, value: good}]}")
	require.Empty(t, m.Ready().Status.Run.Blocked)
	require.Equal(t, tfe.RunDiscarded, testtools.Must(e.TFE.Runs.Read(ctx, held))(t).Status)

	require.Contains(t, st.Message(runs.ReasonAwaitingOverride), cause)
	override(regexp.MustCompile(`run-\w+`).FindString(st.Message(runs.ReasonAwaitingOverride)))
	st.Ready()
}
