// Package workspaces owns the settings, variables, variable sets, tags and grants of workspaces. It starts and ends no run: the
// hook WorkspaceChanged tells those who do.
package workspaces
