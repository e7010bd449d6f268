// Package vcs follows repositories, by polling and by webhooks, and reports back to their hosts.
//
// A look at a repository turns its commits and pull requests into reviews, and gives each workspace that one affects a
// configuration. A report tells the host how a review's runs stand. Each has a lease, and reads what is so once it has that,
// so nothing older can follow something newer.
package vcs
