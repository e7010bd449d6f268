// Package vcs follows repositories, by polling and by webhooks. It turns commits and pull requests into configurations, and
// starts their runs.
package vcs
