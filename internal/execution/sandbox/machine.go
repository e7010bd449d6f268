package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// systemPaths hold programs, their libraries and their settings, the certificate authorities and what resolves names.
var systemPaths = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr", "/etc", "/opt", "/nix/store", "/gnu/store", "/snap",
	"/etc/resolv.conf", "/run/systemd/resolve", "/run/resolvconf", "/var/lib/ca-certificates",
}

// identityDir has a directory for each identity that Kubernetes or a cloud gives to a Pod. A file directly in it is one
// of Docker's secrets, and may be the agent's token.
const identityDir = "/var/run/secrets"

// MachinePaths returns what programs need to read on this machine, when they are given these variables as KEY=value.
func MachinePaths(env []string) []string {
	paths := slices.Clone(systemPaths)
	identities, _ := os.ReadDir(identityDir) // Only a Pod has it.
	for _, identity := range identities {
		if identity.IsDir() {
			paths = append(paths, filepath.Join(identityDir, identity.Name()))
		}
	}
	// ssh takes its home from the user database, whatever HOME says.
	if self, err := user.Current(); err == nil {
		paths = append(paths, filepath.Join(self.HomeDir, ".ssh", "known_hosts"), filepath.Join(self.HomeDir, ".ssh", "config"))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		paths = append(paths, namedBy(name, value)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// namedBy returns the paths without which a variable would be of no use.
func namedBy(name, value string) (paths []string) {
	for _, path := range filepath.SplitList(value) {
		switch {
		case !filepath.IsAbs(path):
		case name == "PATH":
			paths = append(paths, installation(filepath.Clean(path))...)
		case name == "SSL_CERT_DIR":
			paths = append(paths, path)
		case strings.HasSuffix(name, "_TOKEN_FILE") && isDir(filepath.Join(filepath.Dir(path), "..data")):
			// The kubelet renews a token by putting another file into its volume.
			paths = append(paths, filepath.Dir(path))
		case !isDir(path):
			paths = append(paths, path)
		}
	}
	return paths
}

// installation returns what the programs in a directory of PATH need.
func installation(dir string) []string {
	isSystem := func(path string) bool {
		return slices.ContainsFunc(systemPaths, func(system string) bool { return isWithin(path, system) })
	}
	if isSystem(dir) && !isWithin(dir, "/usr/local") {
		return nil
	}
	paths := []string{dir, prefixOf(dir)}
	entries, _ := os.ReadDir(dir) // PATH often names what is not there.
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			continue
		}
		if program, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name())); err == nil && !isDir(program) {
			paths = append(paths, program, prefixOf(filepath.Dir(program)))
		}
	}
	return slices.DeleteFunc(paths, isSystem)
}

// prefixOf returns the directory above a "bin" that has a "lib" beside it, as a virtual environment or a cloud's SDK has.
// Of a home, which holds much else, it returns only that "lib".
func prefixOf(bin string) string {
	prefix := filepath.Dir(bin)
	lib := filepath.Join(prefix, "lib")
	switch {
	case filepath.Base(bin) != "bin" || !isDir(lib):
		return ""
	case filepath.Base(prefix) == ".local" || prefix == "/" || Covers(prefix, os.Getenv("HOME")):
		return lib
	}
	return prefix
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
