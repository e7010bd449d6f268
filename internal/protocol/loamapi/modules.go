package loamapi

// Module is a module that a plan took from outside its configuration. Its source is left out, as that may hold credentials.
type Module struct {
	// Key is the names of the calls that lead to it, joined with dots.
	Key string `json:"key"`
	// Version is set for a module from a registry, and Commit for one from Git.
	Version string `json:"version,omitempty"`
	Commit  string `json:"commit,omitempty"`
}
