package module

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/local/statedir"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// record is what one command leaves for the next.
type record struct {
	// Backend is the type of the backend that has the state. It is empty when loam has it.
	Backend string `json:"backend,omitempty"`
	// Lineage and Resources describe that backend's state, as it was last seen.
	Lineage   string `json:"lineage,omitempty"`
	Resources int    `json:"resources,omitempty"`

	// OwnPaths is whether the engine sees the module's directory as path.cwd, and its copy under the same name.
	// It is settled before the first state, since resources may hold those paths.
	OwnPaths bool `json:"ownPaths,omitempty"`

	Reloaded   *reloaded   `json:"reloaded,omitempty"`
	Fetched    *fetched    `json:"fetched,omitempty"`
	Unfinished *unfinished `json:"unfinished,omitempty"`
}

// reloaded is a source that holds for as long as the settings name the one that it replaced.
type reloaded struct {
	Source   source.Source `json:"source"`
	Replaces source.Source `json:"replaces"`
}

// fetched is the copy of a remote source. Its Tree's Dir is a name among the sources.
type fetched struct {
	Address string      `json:"address"`
	Version string      `json:"version,omitempty"`
	Tree    source.Tree `json:"tree"`
}

// unfinished is an apply whose end no command saw, and which has yet to be compared with the state.
type unfinished struct {
	Steps []agentproto.ResourceProgress `json:"steps"`
	Saved bool                          `json:"saved"`
}

func readRecord(dir layout) (r record, err error) {
	text, err := statedir.ReadIfThere(dir.record())
	if text != nil && json.Unmarshal(text, &r) != nil {
		return r, fmt.Errorf("%s is damaged; without it, loam forgets a reload and which backend was in use", dir.record())
	}
	return r, err
}

func (s *Session) saveRecord() error {
	text, err := json.MarshalIndent(s.record, "", "  ")
	if old, _ := os.ReadFile(s.dir.record()); err != nil || bytes.Equal(text, old) || old == nil && s.record == (record{}) {
		return err
	}
	return statedir.WriteFile(s.dir.record(), text)
}
