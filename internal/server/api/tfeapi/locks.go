package tfeapi

import (
	"encoding/json"
	"regexp"

	"github.com/loam-iac/loam/internal/server/control/session"
)

// ownWrites are the frequent routes that change nothing but the workspace or the Stack which has the path's {id}.
var ownWrites = regexp.MustCompile(`^\w+ /(` +
	`runs/\{id\}/(actions|comments)|task-stages/\{id\}/actions|task-results/\{id\}|configuration-versions/\{id\}/actions|` +
	`stacks/\{id\}/stack-configurations|` +
	`workspaces/\{id\}/(vars|state-versions|configuration-versions|actions/(lock|unlock|force-unlock|assess)))\b`)

// lockOf returns what a write waits for. Any that is not named here runs alone, which is always right.
func lockOf(pattern string, r *request) session.Lock {
	switch {
	case pattern == "POST /runs":
		var workspace identifier
		_ = json.Unmarshal(r.data.Relationships["workspace"].Data, &workspace) // The route refuses another shape.
		return session.RootOf(workspace.ID)
	case ownWrites.MatchString(pattern):
		return session.RootOf(r.id())
	}
	return session.Lock{}
}
