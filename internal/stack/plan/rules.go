package plan

import (
	"strings"

	"github.com/loam-iac/loam/internal/stack/config"
)

// askRules lets the Stack's rules approve the round that waits.
func (s *scheduler) askRules() {
	if !s.Rules {
		return
	}
	approved, objections := s.Stack.AutoApproves(s.Deployment, s.wholeRun())
	s.Objections = objections
	if approved {
		s.Approve()
	}
}

// wholeRun is what the rules judge. By one round alone they would approve a large change piece by piece,
// or the first half of a change whose second half they forbid.
func (s *scheduler) wholeRun() config.Run {
	run := config.Run{Replans: s.Round - 1, Changes: map[string]config.Tally{}}
	for _, address := range s.Addresses() {
		c := s.Components[address]
		run.Changes[address] = c.tally(s.Stored[address])
		if c.Plan != nil && c.Plan.HasChanges {
			run.Warnings = append(run.Warnings, c.Plan.Warnings...)
		}
		if c.Stage == Failed {
			run.Errors = append(run.Errors, c.Reason)
		}
		if block, unexpanded := strings.CutSuffix(address, config.Unexpanded); unexpanded {
			s.addStoredInstances(block, run.Changes)
		}
	}
	return run
}

// addStoredInstances adds what exists of a block whose for_each is not known yet. Any of it may change or go.
func (s *scheduler) addStoredInstances(block string, changes map[string]config.Tally) {
	for address, stored := range s.Stored {
		if config.BlockOf(address) == block && stored.Resources > 0 && s.Components[address] == nil {
			changes[address] = config.Tally{Unplanned: config.UnplannedAnything}
		}
	}
}

func (c *Component) tally(stored Stored) config.Tally {
	tally := config.Tally{Known: c.Applied}
	if c.Stage == Planned {
		tally.Known = tally.Known.Plus(c.Plan.Changes)
	}
	whollyPlanned := c.Stage == Settled || (c.Stage == Planned && len(c.Plan.Deferred) == 0)
	madeByThisRun := c.Applied.Add - c.Applied.Destroy
	switch {
	case whollyPlanned:
	case stored.Resources > madeByThisRun:
		tally.Unplanned = config.UnplannedAnything
	default:
		tally.Unplanned = config.UnplannedAdditions
	}
	return tally
}
