package tfeapi

import (
	"slices"

	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/model"
)

func variableRoutes() []route {
	return slices.Concat(
		ownedVariableRoutes("/workspaces/{id}/vars", func(r *request) control.VariableOwner { return control.VariableOwner{WorkspaceID: r.id()} }),
		ownedVariableRoutes("/varsets/{id}/relationships/vars", func(r *request) control.VariableOwner { return control.VariableOwner{SetID: r.id()} }),
		[]route{whole("GET /workspaces/{id}/all-vars", variableResource, byID((*control.Session).EffectiveVariables))},
	)
}

func ownedVariableRoutes(path string, owner func(*request) control.VariableOwner) []route {
	return []route{
		whole("GET "+path, variableResource, func(r *request) ([]*model.Variable, error) { return r.Variables(owner(r)) }),
		one("POST "+path, variableResource, func(r *request) (*model.Variable, error) {
			return r.CreateVariable(owner(r), patchOf[model.VariableSettings](r))
		}),
		one("GET "+path+"/{var}", variableResource, func(r *request) (*model.Variable, error) {
			return r.Variable(owner(r), r.call.PathValue("var"))
		}),
		one("PATCH "+path+"/{var}", variableResource, func(r *request) (*model.Variable, error) {
			return r.UpdateVariable(owner(r), r.call.PathValue("var"), patchOf[model.VariableSettings](r))
		}),
		action("DELETE "+path+"/{var}", func(r *request) error { return r.DeleteVariable(owner(r), r.call.PathValue("var")) }),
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
