package runner

import "path/filepath"

// layout names the files in a run's directory.
type layout string

func (l layout) path(elements ...string) string {
	return filepath.Join(string(l), filepath.Join(elements...))
}

// bundle holds all that passes from a plan to its apply.
func (l layout) bundle() string   { return l.path("bundle") }
func (l layout) config() string   { return l.path("bundle", "config") }
func (l layout) plan() string     { return l.path("bundle", "plan") }
func (l layout) manifest() string { return l.path("bundle", "manifest.json") }

func (l layout) module(m manifest) string { return filepath.Join(l.config(), m.WorkingDirectory) }

func (l layout) planJSON() string  { return l.path("plan.json") }
func (l layout) captured() string  { return l.path("captured") }
func (l layout) output() string    { return l.path("engine.out") }
func (l layout) cliConfig() string { return l.path("cli.tfrc") }
func (l layout) sshKey() string    { return l.path("ssh-key") }
func (l layout) home() string      { return l.path("home") }
func (l layout) temp() string      { return l.path("tmp") }

// earlier holds the bundle of the run whose modules are reused.
func (l layout) earlier() layout { return layout(l.path("earlier")) }

// backendConfig has the settings of a backend of the user's.
func (l layout) backendConfig() string { return l.path("settings.tfbackend") }

// states is the local backend's directory, and state the file that the engine writes there.
func (l layout) states() string { return l.path("states") }
func (l layout) state(workspace string) string {
	return l.path("states", workspace, "terraform.tfstate")
}

// lastState is a copy of the last whole state that the engine wrote.
func (l layout) lastState() string { return l.path("last.tfstate") }
