package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/server/control/policies"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

type variableSetRow struct {
	*model.VariableSet
	workspaces.VariableSetDetails
}

func variableSets(r *request, s *session.Session) (paged[variableSetRow], error) {
	all, err := workspaces.VariableSets(s, r.organization(), r.nameFilter())
	if err != nil {
		return paged[variableSetRow]{}, err
	}
	return rowsOf(cut(r, pageSize, all), func(set *model.VariableSet) (variableSetRow, error) {
		details, err := workspaces.DescribeVariableSet(s, set)
		return variableSetRow{set, details}, err
	})
}

type variableSetPage struct {
	*model.VariableSet
	Variables variableTable
	Reach     reach
}

func variableSet(r *request, s *session.Session) (p variableSetPage, err error) {
	if p.VariableSet, err = workspaces.VariableSet(s, r.PathValue("set")); err != nil {
		return p, err
	}
	if err := r.within(p.Organization); err != nil {
		return p, err
	}
	details, err := workspaces.DescribeVariableSet(s, p.VariableSet)
	if err != nil {
		return p, err
	}
	p.Variables.Writable = s.Can(p.Scope()).Has(model.WriteVariableSets)
	for _, v := range details.Variables {
		p.Variables.Rows = append(p.Variables.Rows, variableRow{Variable: v})
	}
	p.Reach = reach{Global: p.Global, Writable: p.Variables.Writable}
	return p, p.Reach.add(r, s, slices.Concat(details.ProjectIDs, details.WorkspaceIDs), false)
}

func (r *request) editVariableSet(set *model.VariableSetSettings) error {
	*set = model.VariableSetSettings{
		Name: r.field("name"), Description: r.field("description"), Global: r.checked("global"), Priority: r.checked("priority"),
	}
	return nil
}

func createVariableSet(r *request, s *session.Session) (string, error) {
	set, err := workspaces.CreateVariableSet(s, r.organization(), "", r.editVariableSet)
	if err != nil {
		return "", err
	}
	return r.orgPath("/variable-sets/%s", set.ID), nil
}

func updateVariableSet(r *request, s *session.Session) error {
	return only(workspaces.UpdateVariableSet(s, r.PathValue("set"), r.editVariableSet))
}

func changeVariableSetReach(r *request, s *session.Session) error {
	change, id, isProject, err := r.reachChange(s)
	switch {
	case err != nil:
		return err
	case isProject:
		return workspaces.ChangeSetProjects(s, r.PathValue("set"), change, []string{id})
	}
	return workspaces.ChangeSetWorkspaces(s, r.PathValue("set"), change, []string{id})
}

func policySets(r *request, s *session.Session) (paged[model.PolicySet], error) {
	list, err := policies.Sets(s, r.organization(), r.nameFilter(), r.page(pageSize))
	return pageOf(r, r.page(pageSize), list), err
}

type policySetPage struct {
	*model.PolicySet
	Newest *policies.Version
	Reach  reach
}

// Settings gives the checks as the API takes them.
func (p policySetPage) Settings() (string, error) {
	text, err := json.MarshalIndent(p.Checks, "", "  ")
	return string(text), err
}

func policyReach(isProject, excluded bool) policies.Reach {
	switch {
	case isProject && excluded:
		return policies.ReachProjectExclusions
	case isProject:
		return policies.ReachProjects
	case excluded:
		return policies.ReachWorkspaceExclusions
	}
	return policies.ReachWorkspaces
}

func policySet(r *request, s *session.Session) (p policySetPage, err error) {
	if p.PolicySet, err = policies.Set(s, r.PathValue("policies")); err != nil {
		return p, err
	}
	p.Reach = reach{Global: p.Global, Writable: true, CanExclude: true}
	for _, excluded := range []bool{false, true} {
		for _, isProject := range []bool{true, false} {
			ids, err := policies.ReachOf(s, p.PolicySet, policyReach(isProject, excluded))
			if err != nil {
				return p, err
			}
			if err := p.Reach.add(r, s, ids, excluded); err != nil {
				return p, err
			}
		}
	}
	p.Newest, err = optional(policies.GetVersion(s, p.NewestVersionID))
	return p, cmp.Or(r.within(p.Organization), err)
}

func updatePolicySet(r *request, s *session.Session) error {
	return only(policies.UpdateSet(s, r.PathValue("policies"), func(set *model.PolicySetSettings) error {
		set.Description = r.field("description")
		set.Global = r.checked("global")
		set.Overridable = r.checked("overridable")
		return nil
	}))
}

func changePolicySetReach(r *request, s *session.Session) error {
	change, id, isProject, err := r.reachChange(s)
	if err != nil {
		return err
	}
	excluded := r.checked("excluded") || strings.HasPrefix(r.field("remove"), excludedMark)
	return policies.ChangeReach(s, r.PathValue("policies"), policyReach(isProject, excluded), change, []string{id})
}
