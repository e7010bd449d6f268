package model

import (
	"cmp"
	"net/mail"
	"time"
)

// Organization owns projects, teams and agent pools. Its name is its id.
type Organization struct {
	OrganizationSettings
	DefaultProjectID string
	// AgentLimit caps the connected agents of its pools. Zero is no limit.
	AgentLimit int
	CreatedAt  time.Time
}

// OrganizationSettings is the writable part of an Organization.
type OrganizationSettings struct {
	Name  string `json:"name"`
	Email string `json:"email"`
	// AssessmentsEnforced has every workspace assessed, whatever its own setting.
	AssessmentsEnforced bool `json:"assessments-enforced"`
	// PlanTimeout and ApplyTimeout are durations such as "90m". Empty stands for the default.
	PlanTimeout  string `json:"plan-timeout"`
	ApplyTimeout string `json:"apply-timeout"`
}

// Validate checks the settings.
func (s OrganizationSettings) Validate() error {
	if err := cmp.Or(validTimeout("plan-timeout", s.PlanTimeout), validTimeout("apply-timeout", s.ApplyTimeout)); err != nil {
		return err
	}
	if s.Email == "" {
		return validSlug("name", s.Name)
	}
	return cmp.Or(validSlug("name", s.Name), ValidEmail("email", s.Email))
}

// Scope is where permissions on the organization are looked up.
func (o *Organization) Scope() Scope { return Scope{Organization: o.Name} }

// ValidEmail accepts a bare address, which is safe in a mail header.
func ValidEmail(field, email string) error {
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > 254 {
		return Invalid(field, "%.80q is not an email address", email)
	}
	return nil
}

// DefaultProjectName names the project that every organization starts with.
const DefaultProjectName = "Default Project"

// Project groups workspaces for access and variable sets.
type Project struct {
	ID           string
	Organization string
	ProjectSettings
	CreatedAt time.Time
}

// ProjectSettings is the writable part of a Project.
type ProjectSettings struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Validate checks the settings.
func (s ProjectSettings) Validate() error {
	return cmp.Or(validLabel("name", s.Name), ValidText("description", s.Description))
}

// Scope is where permissions on the project are looked up.
func (p *Project) Scope() Scope { return Scope{Organization: p.Organization, ProjectID: p.ID} }
