// Package policies owns policy sets with their versions, and run tasks, and says which workspaces they reach. What they do to a
// run is for package runs.
package policies
