package local

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/stack/config"
	"github.com/loam-iac/loam/internal/stack/plan"
	"github.com/loam-iac/loam/internal/stack/work"
)

// states keeps each instance in DEPLOYMENT/INSTANCE below its directory.
type states string

func statesOf(stackDir string) states { return states(filepath.Join(stackDir, dataDir, "state")) }

const (
	stateFile   = "terraform.tfstate"
	recordFile  = "component.json"
	outputsFile = "outputs.json"
)

// record says which instance a directory belongs to.
type record struct {
	Address string      `json:"address"`
	Memory  work.Memory `json:"memory"`
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// placeOf names an instance's directory. A key may be any text, so only the hash tells two apart.
func placeOf(deployment, address string) string {
	sum := sha256.Sum256([]byte(deployment + " " + address))
	return filepath.Join(deployment, fmt.Sprintf("%.60s-%x", strings.Trim(unsafeInName.ReplaceAllString(address, "-"), "-"), sum[:6]))
}

func (s states) path(place, file string) string { return filepath.Join(string(s), place, file) }

func writeFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(name, content, 0o600, renameio.WithTempDir(filepath.Dir(name)))
}

func writeJSON[T any](name string, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(name, text)
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(name string) ([]byte, error) {
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// save makes a state current, and keeps it among the earlier ones, which are never rewritten.
func (s states) save(place string, state []byte) error {
	file, err := model.ParseState(state)
	if err != nil {
		return err
	}
	version := fmt.Sprintf("versions/%06d-%.8s.tfstate", file.Serial, file.MD5)
	// In this order, versions without a current state always mean that it has been lost.
	if err := writeFile(s.path(place, stateFile), state); err != nil {
		return err
	}
	return writeFile(s.path(place, version), state)
}

// read returns what exists of the instance at a place, with its address. That is empty if nothing was ever applied.
func (s states) read(place string) (address string, stored plan.Stored, err error) {
	text, err := readIfThere(s.path(place, recordFile))
	state, stateErr := readIfThere(s.path(place, stateFile))
	if err = errors.Join(err, stateErr); err != nil || (text == nil && state == nil) {
		return "", stored, err
	}
	var r record
	if json.Unmarshal(text, &r) != nil || placeOf(filepath.Dir(place), r.Address) != place {
		return "", stored, fmt.Errorf("%s is missing, damaged or has been moved, so it is not known whose state is beside it", s.path(place, recordFile))
	}
	versions, _ := os.ReadDir(s.path(place, "versions"))
	if stored.Memory = r.Memory; state == nil && len(versions) == 0 {
		return r.Address, stored, nil
	}
	file, err := model.ParseState(state)
	if state == nil {
		err = fs.ErrNotExist
	}
	if err != nil {
		return "", stored, fmt.Errorf("%s: %w; earlier ones are in %s", s.path(place, stateFile), err, s.path(place, "versions"))
	}
	var version model.StateVersion
	file.Describe(&version)
	stored.Resources, stored.Outputs = version.ResourceCount, model.OutputValues(file.RootOutputs(""))
	return r.Address, stored, nil
}

// subdirectories lists those of a directory, which need not exist.
func subdirectories(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s states) readAll(deployment string) (map[string]plan.Stored, error) {
	names, err := subdirectories(s.path(deployment, ""))
	if err != nil {
		return nil, err
	}
	all := map[string]plan.Stored{}
	for _, name := range names {
		address, stored, err := s.read(filepath.Join(deployment, name))
		if err != nil {
			return nil, err
		}
		if address != "" {
			all[address] = stored
		}
	}
	return all, nil
}

func resourcesIn(all map[string]plan.Stored) (count int) {
	for _, stored := range all {
		count += stored.Resources
	}
	return count
}

// Outputs returns a deployment's outputs as of its last apply that succeeded, or nil if there was none.
func Outputs(stack *config.Stack, deployment string) (outputs map[string]work.Value, err error) {
	name := statesOf("/"+stack.Dir).path(deployment, outputsFile)
	text, err := readIfThere(name)
	if text != nil && json.Unmarshal(text, &outputs) != nil {
		return nil, fmt.Errorf("%s is damaged; an apply writes it anew", name)
	}
	return outputs, err
}
