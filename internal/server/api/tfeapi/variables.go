package tfeapi

import (
	"slices"

	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
)

func variableRoutes() []route {
	return slices.Concat(
		ownedVariableRoutes("/workspaces/{id}/vars", func(r *request) workspaces.VariableOwner {
			return workspaces.VariableOwner{WorkspaceID: r.id()}
		}),
		ownedVariableRoutes("/varsets/{id}/relationships/vars", func(r *request) workspaces.VariableOwner {
			return workspaces.VariableOwner{SetID: r.id()}
		}),
		[]route{whole("GET /workspaces/{id}/all-vars", variableResource, byID(workspaces.EffectiveVariables))},
	)
}

func ownedVariableRoutes(path string, owner func(*request) workspaces.VariableOwner) []route {
	return []route{
		whole("GET "+path, variableResource, func(r *request) ([]*model.Variable, error) { return workspaces.Variables(r.Session, owner(r)) }),
		one("POST "+path, variableResource, func(r *request) (*model.Variable, error) {
			return workspaces.CreateVariable(r.Session, owner(r), patchOf[model.VariableSettings](r))
		}),
		one("GET "+path+"/{var}", variableResource, func(r *request) (*model.Variable, error) {
			return workspaces.Variable(r.Session, owner(r), r.call.PathValue("var"))
		}),
		one("PATCH "+path+"/{var}", variableResource, func(r *request) (*model.Variable, error) {
			return workspaces.UpdateVariable(r.Session, owner(r), r.call.PathValue("var"), patchOf[model.VariableSettings](r))
		}),
		action("DELETE "+path+"/{var}", func(r *request) error {
			return workspaces.DeleteVariable(r.Session, owner(r), r.call.PathValue("var"))
		}),
	}
}

type variableAttributes struct {
	model.VariableSettings
	// Value is null when it is sensitive.
	Value     *string `json:"value"`
	VersionID string  `json:"version-id"`
}

func variableResource(_ *request, v *model.Variable) (resource, error) {
	attributes := variableAttributes{VariableSettings: v.VariableSettings, VersionID: v.VersionID}
	if !v.Sensitive {
		attributes.Value = &v.Value
	}
	return newResource("vars", v.ID, attributes, relationships{
		"configurable": toOne("workspaces", v.WorkspaceID), "varset": toOne("varsets", v.SetID),
	}), nil
}
