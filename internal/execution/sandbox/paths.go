package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// resolve follows the links in each path, and leaves out those that lead nowhere.
func resolve(paths []string) (resolved []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(target) {
			resolved = append(resolved, target)
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

// around returns paths that cover the wanted ones, and none of the hidden ones beneath them. Landlock can only allow,
// so a directory above a hidden path gives way to the entries that it has now.
func around(hidden, wanted []string) (paths []string) {
	for queue := resolve(wanted); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		switch {
		case slices.Contains(hidden, path):
		case slices.ContainsFunc(hidden, func(h string) bool { return isWithin(h, path) }):
			entries, _ := os.ReadDir(path) // What cannot be listed is not allowed.
			for _, entry := range entries {
				queue = append(queue, filepath.Join(path, entry.Name()))
			}
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// isWithin tells whether path is dir or lies beneath it. Both are clean.
func isWithin(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// Covers tells whether path is dir or lies beneath it, once their links are followed.
func Covers(dir, path string) bool {
	dirs, paths := resolve([]string{dir}), resolve([]string{path})
	return len(dirs) > 0 && len(paths) > 0 && isWithin(paths[0], dirs[0])
}
