package model

import "github.com/loam-iac/loam/internal/protocol/work"

// RowKind is what a row of workspaces stands for. A Stack keeps its settings, access and repository in one such row, and
// the state and runs of each component in another, so that all that serves a workspace serves those too.
// This is all that the rest of the server knows of the difference. Package stacks has what only a Stack does.
type RowKind struct {
	// Noun names it in the audit trail, and Change in events.
	Noun   string
	Change ChangeKind
	// AsWorkspace is the most that anyone may do with it through the routes of workspaces.
	AsWorkspace Permissions
	// ConfigurationPrefix begins the ids of its configuration versions.
	ConfigurationPrefix string
	// OwnRuns is whether its own settings start and approve its runs, and what they leave is kept for the next.
	// Otherwise a Stack's scheduler does that, and a run that can only plan is that scheduler's preview.
	OwnRuns bool
	// AddressPrefix begins each address in its plans and its state, and is no part of what its users wrote.
	AddressPrefix string
}

var (
	plainRow     = RowKind{Noun: "workspace", Change: ChangedWorkspace, AsWorkspace: Everything, ConfigurationPrefix: "cv", OwnRuns: true}
	stackRow     = RowKind{Noun: "stack", Change: ChangedStack, ConfigurationPrefix: "stc"}
	componentRow = RowKind{Noun: "workspace", Change: ChangedWorkspace, AsWorkspace: OnComponent, AddressPrefix: work.ModulePrefix}
)

// IsStack tells whether the row is a Stack's own.
func (w *Workspace) IsStack() bool { return w.StackID == w.ID }

// IsComponent tells whether the row is that of a Stack's component.
func (w *Workspace) IsComponent() bool { return w.StackID != "" && !w.IsStack() }

// Kind returns what the row stands for.
func (w *Workspace) Kind() RowKind {
	switch {
	case w.IsStack():
		return stackRow
	case w.IsComponent():
		return componentRow
	}
	return plainRow
}
