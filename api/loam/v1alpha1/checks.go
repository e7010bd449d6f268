package v1alpha1

// Checks has the fields of "checks" in a loam.yaml.
// +kubebuilder:validation:MinProperties=1
type Checks struct {
	// Limit where modules and providers come from, before any of their code runs.
	Sources *SourcesCheck `json:"sources,omitempty"`
	// Run tflint.
	Lint *LintCheck `json:"lint,omitempty"`
	// Run trivy or tfsec.
	Security *SecurityCheck `json:"security,omitempty"`
	// Give tags to every resource that takes them.
	Tags *TagsCheck `json:"tags,omitempty"`
	// Estimate the monthly cost.
	Cost *CostCheck `json:"cost,omitempty"`
	// Bundles of Rego to evaluate.
	Policies []PolicyCheck `json:"policies,omitempty"`
}

// Enforcement says whether a check that fails, or cannot run, blocks the run.
// +kubebuilder:validation:Enum=advisory;mandatory
type Enforcement string

// Severity is how much a finding matters.
// +kubebuilder:validation:Enum=LOW;MEDIUM;HIGH;CRITICAL
type Severity string

// SourcesCheck lists the allowed sources. An entry is an address, or the start of some and /*.
type SourcesCheck struct {
	// Whether it blocks. By default it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// The sources of modules, as in git::https://github.com/acme/*. Unset, all are allowed.
	// +kubebuilder:validation:MinItems=1
	Modules []string `json:"modules,omitempty"`
	// The sources of providers, as in hashicorp/aws. Unset, all are allowed.
	// +kubebuilder:validation:MinItems=1
	Providers []string `json:"providers,omitempty"`
}

// LintCheck configures tflint.
type LintCheck struct {
	// Whether it blocks. By default it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// Drop lesser findings.
	MinSeverity Severity `json:"minSeverity,omitempty"`
	// Path of a .tflint.hcl, in place of plugins and rules.
	Config string `json:"config,omitempty"`
	// Rule sets to enable.
	Plugins []LintPlugin `json:"plugins,omitempty"`
	// Rules to turn on or off, by name.
	Rules map[string]bool `json:"rules,omitempty"`
	// Let a module's tflint-ignore comments count.
	IgnoreComments *bool `json:"ignoreComments,omitempty"`
}

// LintPlugin is a rule set of tflint's.
type LintPlugin struct {
	// Name of the plugin.
	Name string `json:"name"`
	// Where tflint downloads it.
	Source string `json:"source,omitempty"`
	// Its version.
	Version string `json:"version,omitempty"`
	// The rules to start from, for the plugin terraform.
	// +kubebuilder:validation:Enum=recommended;all
	Preset string `json:"preset,omitempty"`
}

// SecurityCheck configures the scanner.
type SecurityCheck struct {
	// Whether it blocks. By default it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// By default trivy, or tfsec where only that is installed.
	// +kubebuilder:validation:Enum=trivy;tfsec
	Scanner string `json:"scanner,omitempty"`
	// Drop lesser findings.
	MinSeverity Severity `json:"minSeverity,omitempty"`
	// Rules whose findings are dropped.
	Exclude []string `json:"exclude,omitempty"`
	// Let a module's tfsec:ignore and trivy:ignore comments count.
	IgnoreComments *bool `json:"ignoreComments,omitempty"`
}

// TagsCheck gives the tags.
type TagsCheck struct {
	// Whether a resource that is left without one blocks. By default it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// The tags.
	// +kubebuilder:validation:MinProperties=1
	Values map[string]string `json:"values"`
	// Let them win over a resource's own tag of the same key.
	Overwrite bool `json:"overwrite,omitempty"`
}

// CostCheck configures the estimate.
type CostCheck struct {
	// Whether it blocks. By default it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// The most that a workspace or a component may cost in a month.
	// +kubebuilder:validation:Minimum=0
	MaxMonthly *float64 `json:"maxMonthly,omitempty"`
	// Fail when a resource could not be priced.
	RequirePrices bool `json:"requirePrices,omitempty"`
	// By default infracost, where the agent has it and its key.
	// +kubebuilder:validation:Enum=infracost;aws
	Estimator string `json:"estimator,omitempty"`
	// Paths of AWS price list files, in place of downloads.
	PriceLists []string `json:"priceLists,omitempty"`
}

// PolicyCheck is a bundle of Rego.
type PolicyCheck struct {
	// What reports call it.
	Name string `json:"name,omitempty"`
	// Path of a directory, an archive or one .rego file. "." is all files.
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
	// The rule that holds the violations. By default those in policies.hcl, or else terraform/deny.
	Decision string `json:"decision,omitempty"`
	// Whether it blocks. By default policies.hcl says, and without that file it does.
	Enforcement Enforcement `json:"enforcement,omitempty"`
	// Time limit of each decision, as in 10s.
	Timeout string `json:"timeout,omitempty"`
}
