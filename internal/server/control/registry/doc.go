// Package registry owns private modules and their versions, uploaded or published from Git tags. It touches no workspace.
package registry
