package model

import (
	"time"
)

// Phases lists the phases in their order.
var Phases = []Phase{PhasePlan, PhaseApply}

// DefaultTimeout is how long a job of this phase may run in an organization that says nothing.
func (p Phase) DefaultTimeout() time.Duration {
	if p == PhasePlan {
		return 2 * time.Hour
	}
	return 24 * time.Hour
}

// Timeout is how long a job of the organization may run.
func (s OrganizationSettings) Timeout(phase Phase) time.Duration {
	setting := s.ApplyTimeout
	if phase == PhasePlan {
		setting = s.PlanTimeout
	}
	if limit, err := time.ParseDuration(setting); err == nil {
		return limit
	}
	return phase.DefaultTimeout()
}

func validTimeout(field, setting string) error {
	if limit, err := time.ParseDuration(setting); setting != "" && (err != nil || limit < time.Second) {
		return Invalid(field, `%s must be a duration of at least a second, such as "90m" or "2h", not %.60q`, field, setting)
	}
	return nil
}
