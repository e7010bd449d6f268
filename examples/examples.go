// Package examples holds the examples that the loam binary carries with it.
package examples

import "embed"

// Files has the hello example, for "loam dev --demo".
//
//go:embed hello/manifests.yaml hello/module
var Files embed.FS
