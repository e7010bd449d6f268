package model

import "time"

// ConfigurationVersion is one uploaded archive of configuration files.
type ConfigurationVersion struct {
	ID          string
	WorkspaceID string
	ConfigurationSettings
	Status ConfigurationStatus
	// Error is why the upload was refused.
	Error     string
	BlobID    string
	Commit    *Commit `store:"json"`
	CreatedBy string
	// MayApply is whether its creator may apply, without which a run that it queues waits for approval.
	MayApply  bool
	CreatedAt time.Time
}

// WasUploaded tells whether the version has had its content, after which that never changes.
func (v *ConfigurationVersion) WasUploaded() bool {
	return v.Status == ConfigurationUploaded || v.Status == ConfigurationArchived
}

// ConfigurationSettings is the writable part of a ConfigurationVersion.
type ConfigurationSettings struct {
	AutoQueueRuns bool `json:"auto-queue-runs"`
	// Speculative versions can be planned and never applied.
	Speculative bool `json:"speculative"`
	// Provisional versions become the workspace's current one only when a run applies them.
	Provisional bool `json:"provisional"`
	// ModulePin is any text. While it stays the same, runs reuse the modules that were applied and fetch nothing newer.
	ModulePin string `json:"module-pin,omitempty"`
}

// Validate checks the settings.
func (s ConfigurationSettings) Validate() error { return ValidText("module-pin", s.ModulePin) }

// ConfigurationStatus is how far an upload has got.
type ConfigurationStatus string

// The statuses of a configuration version.
const (
	ConfigurationPending  ConfigurationStatus = "pending"
	ConfigurationUploaded ConfigurationStatus = "uploaded"
	ConfigurationErrored  ConfigurationStatus = "errored"
	ConfigurationArchived ConfigurationStatus = "archived"
)
