// Package dispatch owns what passes between an agent and a job: the claim, its lease, the files and state that are
// exchanged, the result, and what happens when an agent falls silent. It moves runs on through runs.Lifecycle.
package dispatch
