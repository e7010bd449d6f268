package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/loam-iac/loam/internal/execution/sandbox"
	"github.com/loam-iac/loam/internal/format/jsonfile"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

func (a *agent) sandboxLevel() agentproto.Sandbox {
	switch {
	case a.Host.Sandbox == nil:
		return agentproto.SandboxOff
	case a.kernel < sandbox.Full:
		return agentproto.SandboxPartial
	}
	return agentproto.SandboxOn
}

// checkSandbox keeps an agent from starting that could not keep its runs apart, unless it was told not to.
func (a *agent) checkSandbox() error {
	switch {
	case a.Host.Sandbox == nil:
		a.log.Warn("runs are not sandboxed: each can read this agent's token, and the secrets of its other runs")
		return nil
	case a.kernel == sandbox.Unsupported:
		return fmt.Errorf("runs cannot be sandboxed here, which takes %s. If all who use this pool trust each other, "+
			"start the agent with --sandbox=off or LOAM_AGENT_SANDBOX=off", sandbox.Requirement)
	case a.kernel < sandbox.Full:
		a.log.Warn("the sandbox guards files, but before Linux 6.12 a run can signal the other processes of its user")
	}
	return a.claimScratch()
}

// claimScratch makes sure that nothing but what runs leave is ever deleted: a directory must be empty when it is first used.
func (a *agent) claimScratch() error {
	if len(a.Host.Sandbox.Scratch) == 0 {
		return nil
	}
	note := filepath.Join(a.DataDir, "scratch.json")
	var claimed []string
	_ = jsonfile.Read(note, &claimed) // A new data directory has none.
	for _, dir := range a.Host.Sandbox.Scratch {
		entries, err := os.ReadDir(dir)
		switch {
		case err != nil:
			return fmt.Errorf("--scratch: %w", err)
		case slices.ContainsFunc(a.Host.Sandbox.Hidden, func(hidden string) bool { return sandbox.Covers(dir, hidden) }):
			return fmt.Errorf("--scratch %s is emptied after each job, and holds the agent's own files", dir)
		case len(entries) > 0 && !slices.Contains(claimed, dir):
			return fmt.Errorf("--scratch %s is emptied after each job, so it must be empty at first; it holds %s", dir, entries[0].Name())
		}
	}
	return jsonfile.Write(note, a.Host.Sandbox.Scratch)
}

// emptyScratch comes before each job. An agent that cannot do it stops, rather than hand one run's files to the next.
func (a *agent) emptyScratch() error {
	if a.Host.Sandbox == nil {
		return nil
	}
	for _, dir := range a.Host.Sandbox.Scratch {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			err = errors.Join(err, removeAll(filepath.Join(dir, entry.Name())))
		}
		if err != nil {
			return fmt.Errorf("emptying %s for the next job: %w", dir, err)
		}
	}
	return nil
}
