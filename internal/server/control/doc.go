// Package control wires the server's use cases together, and runs its chores. The use cases are in the packages beneath it, one
// for each subject, and are the only way from a route to the store.
//
// A use case is a function that takes a session.Session: one caller in one transaction. It checks the caller's rights, changes
// entities, and says what it did in the audit trail. Each of these rows imports only the rows above it, and tells those
// below it what has happened through session.Hooks:
//
//	session
//	orgs, pools, issuer
//	workspaces
//	policies, notify, registry
//	runs
//	stacks, assessments, owners
//	dispatch, vcs
//	overview
package control
