package model

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/loam-iac/loam/internal/protocol/check"
)

// PolicySet is checks that every run of some workspaces must pass.
type PolicySet struct {
	ID           string
	Organization string
	PolicySetSettings
	// CurrentVersionID has the files that runs get. It is empty until an upload has succeeded.
	CurrentVersionID string
	NewestVersionID  string
	CreatedAt        time.Time
	UpdatedAt        time.Time
}

// PolicyKindOPA is the one language of policies.
const PolicyKindOPA = "opa"

// PolicySetSettings is the writable part of a PolicySet.
type PolicySetSettings struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Kind        string `json:"kind"`
	Global      bool   `json:"global"`
	Overridable bool   `json:"overridable"`
	// PoliciesPath is where the upload has its Rego, unless Checks lists policies.
	PoliciesPath string `json:"policies-path"`
	// Checks is loam's addition to the API.
	Checks check.Settings `json:"checks" store:"json"`
}

// Scope is where the right to manage the set is held.
func (s *PolicySet) Scope() Scope { return Scope{Organization: s.Organization} }

// Empty tells whether the set has nothing to judge by.
func (s *PolicySet) Empty() bool { return s.CurrentVersionID == "" && s.Checks.IsZero() }

// Mandatory tells whether the set may stop a run. The server does not read its files, so those count unless Checks says what they are.
func (s *PolicySet) Mandatory() bool {
	return s.Checks.Mandatory() || (s.CurrentVersionID != "" && len(s.Checks.Policies) == 0)
}

// Validate checks the settings.
func (s PolicySetSettings) Validate() error {
	switch err := s.Checks.ValidateInherited(); {
	case err != nil:
		return Invalid("checks", "%v", err)
	case s.PoliciesPath != "" && !filepath.IsLocal(s.PoliciesPath):
		return Invalid("policies-path", "policies-path must be a relative path within the set's files")
	case s.PoliciesPath != "" && len(s.Checks.Policies) > 0:
		return Invalid("policies-path", "policies-path and checks.policies exclude each other")
	}
	return cmp.Or(validSlug("name", s.Name), oneOf("kind", s.Kind, PolicyKindOPA), ValidText("description", s.Description))
}

// PolicySetVersion is one upload of a set's files.
type PolicySetVersion struct {
	ID     string
	SetID  string
	Status PolicySetVersionStatus
	Error  string
	// BlobID is empty again once two newer uploads have taken its place.
	BlobID    string
	CreatedAt time.Time
	UpdatedAt time.Time
}

// PolicySetVersionStatus is how far an upload has got.
type PolicySetVersionStatus string

// The statuses of a policy set's version.
const (
	PolicyVersionPending PolicySetVersionStatus = "pending"
	PolicyVersionReady   PolicySetVersionStatus = "ready"
	PolicyVersionErrored PolicySetVersionStatus = "errored"
)
