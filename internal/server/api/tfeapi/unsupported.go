package tfeapi

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/loam-iac/loam/internal/server/model"
)

// fixedSettings are the attributes for which loam has no setting, each with the value that says what it always does.
// Where that is false or zero it is listed too, since for other attributes those values would ask for a restriction.
var fixedSettings = map[string]string{
	// Organizations
	"allow-force-delete-workspaces": "true", "user-tokens-enabled": "true", "stacks-enabled": "true",
	"registry-monorepo-support-enabled": "true", "session-remember": "0", "session-timeout": "0",
	"cost-estimation-enabled": "false", "speculative-plan-management-enabled": "false", "max-ttl-enabled": "false",
	"aggregated-commit-status-enabled": "false", "send-passing-statuses-for-untriggered-speculative-plans": "false",
	"enforce-hyok": "false",
	// Workspaces and Stacks
	"hyok-enabled": "false", "inherits-project-auto-destroy": "false", "migration": "false",
	// Teams and their access
	"organization-access.delegate-policy-overrides": "false", "organization-access.manage-providers": "false",
	"organization-access.manage-organization-access": "false", "organization-access.access-secret-teams": "false",
	"policy-overrides": "false", "workspace-access.policy-overrides": "false",
	// Run tasks, policy sets and modules
	"global-configuration.enabled": "false", "agent-enabled": "false", "no-code": "false", "test-config.tests-enabled": "false",
}

// isAbsent tells whether a value says nothing. Clients send such values for features that they do not use.
func isAbsent(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]", "{}"}, string(value))
}

// refuseAttributes accepts, of the attributes that no field has taken, only those that ask for what loam does anyway.
func refuseAttributes(unused map[string]json.RawMessage, path string) error {
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		value := unused[name]
		fixed, known := fixedSettings[path+name]
		var nested map[string]json.RawMessage
		switch {
		case isAbsent(value) || string(value) == fixed:
		case known:
			return model.Invalid(path+name, "loam does not support the attribute %q with any value but %s", path+name, fixed)
		case path == "" && json.Unmarshal(value, &nested) == nil:
			if err := refuseAttributes(nested, name+"."); err != nil {
				return err
			}
		default:
			return model.Invalid("", "loam does not support the attribute %.80q here", path+name)
		}
	}
	return nil
}
