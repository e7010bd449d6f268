// Package runs owns a run from its creation to its end: the state machine, the queue and the lock of its workspace,
// configurations, stages, logs and triggers. It owns state too, because a new state discards the plans that wait.
// It changes a workspace only in its lock, its current state and its current configuration.
package runs
