// Package version tells which build of loam is running.
package version

import "runtime/debug"

// String returns the module version that Go recorded at build time, or "dev".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
