package stack

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/local/statedir"
	"github.com/loam-iac/loam/internal/stack/config"
)

// Pack writes the Stack's directories as a gzipped tar, and returns the place of its own within that.
func Pack(stack *config.Stack, to io.Writer) (string, error) {
	dirs, top := stack.Directories(), stack.Dir
	for slices.ContainsFunc(dirs, func(dir string) bool { return !within(dir, top) }) {
		top = path.Dir(top)
	}
	if err := refuseLinksOut(dirs); err != nil {
		return "", err
	}
	sources := path.Join(stack.Dir, config.SourcesDir)
	err := archive.Tar(to, "/"+top, func(name string) bool {
		name = path.Join(top, name)
		base := path.Base(name)
		isOwnData := base == statedir.DataDir && path.Dir(name) != stack.Dir || path.Dir(name) == path.Dir(sources) && name != sources
		return base == ".git" || base == ".terraform" || isOwnData ||
			!slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) || within(dir, name) })
	})
	if err != nil {
		return "", err
	}
	return filepath.Rel(top, stack.Dir)
}

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name+"/", dir+"/") }

var configName = regexp.MustCompile(`^[^.].*\.(tf|tofu|tfcomponent|tfstack|tfdeploy)(\.hcl|\.json)?$|^\.terraform\.lock\.hcl$`)

// refuseLinksOut fails for a configuration file that the archive would leave out, since a plan would then destroy what it
// declares, or take other providers than it locks.
func refuseLinksOut(dirs []string) error {
	for _, dir := range dirs {
		entries, _ := os.ReadDir("/" + dir) // The engine reports a module that is missing.
		for _, entry := range entries {
			name := path.Join("/", dir, entry.Name())
			target, err := os.Readlink(name)
			if err != nil || !configName.MatchString(entry.Name()) {
				continue
			}
			if path.IsAbs(target) || !slices.ContainsFunc(dirs, func(kept string) bool { return within(path.Join(dir, target), kept) }) {
				return fmt.Errorf(
					"%s links to %s; a Stack takes only relative links within its own and its modules' directories, so copy the file", name, target)
			}
		}
	}
	return nil
}
