// Package orgs owns organizations and who and what is in them: projects, teams, users, tokens, sign-in, SSH keys and
// connections to Git hosts. It touches no workspace, and only refuses to delete what one uses.
package orgs
