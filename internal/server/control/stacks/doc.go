// Package stacks owns Stacks, their configurations and their deployments. It makes a workspace for each instance of a
// component and carries out each step as an ordinary run, so it touches those workspaces and runs, and no others.
package stacks
