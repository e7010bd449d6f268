// Package check holds what all checks share: their settings, their one type of result, and the report.
// It runs nothing. Each check is a package beneath it, and the runner calls those.
package check

import (
	"cmp"
	"slices"
)

// Settings say which checks run, and how. They are the "checks" of a loam.yaml and of a policy set.
type Settings struct {
	Sources  *Sources  `json:"sources,omitempty" yaml:"sources,omitempty"`
	Lint     *Lint     `json:"lint,omitempty" yaml:"lint,omitempty"`
	Security *Security `json:"security,omitempty" yaml:"security,omitempty"`
	Tags     *Tags     `json:"tags,omitempty" yaml:"tags,omitempty"`
	Cost     *Cost     `json:"cost,omitempty" yaml:"cost,omitempty"`
	Policies []Policy  `json:"policies,omitempty" yaml:"policies,omitempty"`
}

// IsZero tells whether no check is asked for.
func (s Settings) IsZero() bool { return len(s.Kinds()) == 0 }

// Kinds returns the checks that are asked for.
func (s Settings) Kinds() (kinds []Kind) {
	for i, asked := range []bool{s.Sources != nil, s.Lint != nil, s.Security != nil, s.Tags != nil, s.Cost != nil, len(s.Policies) > 0} {
		if asked {
			kinds = append(kinds, []Kind{KindSources, KindLint, KindSecurity, KindTags, KindCost, KindPolicy}[i])
		}
	}
	return kinds
}

// Mandatory tells whether any of the checks may block a run. A policy that says nothing of it may.
func (s Settings) Mandatory() bool {
	return (s.Sources != nil && s.Sources.Enforcement != Advisory) ||
		(s.Lint != nil && s.Lint.Enforcement != Advisory) ||
		(s.Security != nil && s.Security.Enforcement != Advisory) ||
		(s.Tags != nil && s.Tags.Enforcement != Advisory) ||
		(s.Cost != nil && s.Cost.Enforcement != Advisory) ||
		slices.ContainsFunc(s.Policies, func(p Policy) bool { return p.Enforcement != Advisory })
}

// Set is settings with the files that they name.
type Set struct {
	// Name is a policy set's name. It is empty for a module's own checks.
	Name     string
	Settings Settings
	// Dir is what relative paths in Settings start from.
	Dir string
	// Inherited marks a set that the module's author does not control. Its paths stay within Dir,
	// and the module's own files and comments do not weaken it.
	Inherited bool
}

// Enforcement says what a check's failure does to the run.
type Enforcement string

const (
	// Advisory checks only report.
	Advisory Enforcement = "advisory"
	// Mandatory checks block the run when they fail or cannot run. It is the default.
	Mandatory Enforcement = "mandatory"
)

// OrDefault returns the enforcement that holds.
func (e Enforcement) OrDefault() Enforcement { return cmp.Or(e, Mandatory) }

// Lint configures tflint.
type Lint struct {
	Enforcement Enforcement `json:"enforcement,omitempty" yaml:"enforcement,omitempty"`
	// MinSeverity drops lesser findings. tflint's notice is LOW, its warning MEDIUM and its error HIGH.
	MinSeverity Severity `json:"minSeverity,omitempty" yaml:"minSeverity,omitempty"`
	// Config is the path of a .tflint.hcl. Plugins and Rules say the same inline.
	Config  string       `json:"config,omitempty" yaml:"config,omitempty"`
	Plugins []LintPlugin `json:"plugins,omitempty" yaml:"plugins,omitempty"`
	// Rules turns rules on or off by name.
	Rules map[string]bool `json:"rules,omitempty" yaml:"rules,omitempty"`
	// IgnoreComments is whether tflint-ignore comments count. By default they do, except in an inherited set.
	IgnoreComments *bool `json:"ignoreComments,omitempty" yaml:"ignoreComments,omitempty"`
}

// LintPlugin is a rule set of tflint's.
type LintPlugin struct {
	Name    string `json:"name" yaml:"name"`
	Source  string `json:"source,omitempty" yaml:"source,omitempty"`
	Version string `json:"version,omitempty" yaml:"version,omitempty"`
	// Preset is "recommended" or "all", for the plugin "terraform".
	Preset string `json:"preset,omitempty" yaml:"preset,omitempty"`
}

// Security configures the search for unsafe settings.
type Security struct {
	Enforcement Enforcement `json:"enforcement,omitempty" yaml:"enforcement,omitempty"`
	// Scanner is "trivy" or "tfsec". By default it is trivy, or tfsec where only that is installed.
	Scanner string `json:"scanner,omitempty" yaml:"scanner,omitempty"`
	// MinSeverity drops lesser findings.
	MinSeverity Severity `json:"minSeverity,omitempty" yaml:"minSeverity,omitempty"`
	// Exclude drops the findings of these rules.
	Exclude []string `json:"exclude,omitempty" yaml:"exclude,omitempty"`
	// IgnoreComments is whether tfsec:ignore and trivy:ignore comments count. By default they do, except in an inherited set.
	IgnoreComments *bool `json:"ignoreComments,omitempty" yaml:"ignoreComments,omitempty"`
}

// Tags are given to every resource that takes tags or labels.
type Tags struct {
	Enforcement Enforcement       `json:"enforcement,omitempty" yaml:"enforcement,omitempty"`
	Values      map[string]string `json:"values" yaml:"values"`
	// Overwrite makes Values win over a resource's own tag of the same key.
	Overwrite bool `json:"overwrite,omitempty" yaml:"overwrite,omitempty"`
}

// Cost configures the estimate, and the budget.
type Cost struct {
	Enforcement Enforcement `json:"enforcement,omitempty" yaml:"enforcement,omitempty"`
	// MaxMonthly is the most that the resources may cost in a month once the plan is applied.
	MaxMonthly *float64 `json:"maxMonthly,omitempty" yaml:"maxMonthly,omitempty"`
	// RequirePrices fails the check when a resource could not be priced.
	RequirePrices bool `json:"requirePrices,omitempty" yaml:"requirePrices,omitempty"`
	// Estimator is "infracost" or "aws". By default it is infracost where that is installed and has a key.
	Estimator string `json:"estimator,omitempty" yaml:"estimator,omitempty"`
	// PriceLists are paths of AWS price list files in JSON, which take the place of downloads.
	PriceLists []string `json:"priceLists,omitempty" yaml:"priceLists,omitempty"`
}

// Policy is a bundle of Rego.
type Policy struct {
	// Name is what reports call it. By default it comes from policies.hcl, Path or Decision.
	Name string `json:"name,omitempty" yaml:"name,omitempty"`
	// Path is a directory, a zip, a gzipped tar or one .rego file.
	Path string `json:"path" yaml:"path"`
	// Decision is the rule that holds the violations. By default the bundle's policies.hcl names
	// the rules, and without that file it is "terraform/deny".
	Decision string `json:"decision,omitempty" yaml:"decision,omitempty"`
	// Enforcement, if set, takes the place of the levels in policies.hcl.
	Enforcement Enforcement `json:"enforcement,omitempty" yaml:"enforcement,omitempty"`
	// Timeout limits each decision, as in "10s". It is 30 seconds by default.
	Timeout string `json:"timeout,omitempty" yaml:"timeout,omitempty"`
}

// The values of Security.Scanner and Cost.Estimator.
const (
	Trivy     = "trivy"
	Tfsec     = "tfsec"
	Infracost = "infracost"
	AWSPrices = "aws"
)
