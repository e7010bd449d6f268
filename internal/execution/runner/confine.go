package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/sandbox"
)

// Confined calls work, which uses the run, with no more rights to files than the run has itself, beside those to its
// whole directory. On a host with a sandbox, every call that follows the run's first engine command belongs in it.
func (r *Run) Confined(work func() error) error {
	return r.readable().Handle(string(r.dir), work)
}

// readable is the host's sandbox with what the engine reads.
func (r *Run) readable() *sandbox.Policy {
	return r.host.Sandbox.Reading(string(r.dir)).Reading(r.providersAtHand()...)
}

// sandboxFor returns what an engine command may reach. It writes neither the top of the run's directory, where loam
// keeps what it knows of the run, nor a plan that has been saved.
func (r *Run) sandboxFor(in invocation) *sandbox.Policy {
	policy := r.readable().Writing(r.dir.home(), r.dir.temp()).Watching(r.dir.config(), r.dir.states())
	if in.savesPlan {
		return policy.Watching(r.dir.plan())
	}
	return policy
}

// removePipes follows each sandboxed command. A link to a pipe would keep loam waiting for ever.
func (r *Run) removePipes() {
	if r.host.Sandbox == nil {
		return
	}
	for _, dir := range []string{r.dir.home(), r.dir.temp()} {
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				_ = os.Chmod(name, 0) // What cannot be listed must not be passed through either.
			case entry.Type() == fs.ModeNamedPipe:
				_ = errors.Join(os.Chmod(filepath.Dir(name), 0o700), os.Remove(name))
			}
			return nil
		})
	}
}

// maxTempDir leaves room for the name of a provider's socket, whose whole path may have 104 bytes.
const maxTempDir = 80

// chooseTemp finds a short enough path to the run's temporary files. Without a sandbox, the machine's own directory will do.
func (r *Run) chooseTemp() error {
	switch {
	case len(r.dir.temp()) <= maxTempDir:
		r.temp = r.dir.temp()
	case r.host.Sandbox != nil:
		link := "/tmp/loam-" + strings.ToLower(rand.Text())
		if err := os.Symlink(r.dir.temp(), link); err != nil {
			return fmt.Errorf("the path %s is too long for a provider's socket, and no shorter one can be made: %w", r.dir.temp(), err)
		}
		r.temp = link
	}
	return nil
}

func (r *Run) removeTempLink() error {
	if r.temp == "" || r.temp == r.dir.temp() {
		return nil
	}
	return os.Remove(r.temp)
}

// denials are how programs say that a path is closed. The last is git's, for a repository that it cannot read.
var denials = []string{"permission denied", "operation not permitted", "does not appear to be a git repository"}

// explainDenial adds to a failure what the run's author cannot know from the system's words.
func (r *Run) explainDenial(diagnostics string) string {
	isDenial := func(words string) bool {
		return strings.Contains(strings.ToLower(strings.Join(strings.Fields(diagnostics), " ")), words)
	}
	if r.host.Sandbox == nil || !slices.ContainsFunc(denials, isDenial) {
		return diagnostics
	}
	return diagnostics + "\n\nThis run is sandboxed. It can write in its own directory, $HOME and $TMPDIR. " +
		"The agent's --allow-read and --allow-write open other paths."
}
