package check

import (
	"io"
	"net/url"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	} `json:"invocations"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID   string `json:"id"`
	Help string `json:"helpUri,omitempty"`
}

// sarifResult without a rule is a notification.
type sarifResult struct {
	Rule       string          `json:"ruleId,omitempty"`
	Level      string          `json:"level"`
	Message    sarifText       `json:"message"`
	Locations  []sarifLocation `json:"locations,omitempty"`
	Properties struct {
		Check       Kind        `json:"check"`
		Enforcement Enforcement `json:"enforcement"`
		Severity    Severity    `json:"severity,omitempty"`
	} `json:"properties"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation,omitzero"`
	Logical []sarifName `json:"logicalLocations,omitempty"`
}

type sarifName struct {
	Name string `json:"fullyQualifiedName"`
}

// WriteSARIF writes the report as one run in SARIF 2.1.0. What blocks is an error, and what does not a warning or a note.
func (r Report) WriteSARIF(w io.Writer) error {
	run := sarifRun{Results: []sarifResult{}}
	driver, invocation := &run.Tool.Driver, &run.Invocations[0]
	driver.Name, driver.Rules, invocation.Successful = "loam", []sarifRule{}, true
	listed := map[string]bool{}
	for _, result := range r.Results {
		if result.Status == Errored {
			invocation.Successful = false
			invocation.Notifications = append(invocation.Notifications,
				result.sarif(Finding{Message: result.Title() + " could not run: " + result.Reason}))
		}
		for _, f := range result.Findings {
			if !listed[f.Rule] {
				listed[f.Rule] = true
				driver.Rules = append(driver.Rules, sarifRule{ID: f.Rule, Help: f.Link})
			}
			run.Results = append(run.Results, result.sarif(f))
		}
	}
	return writeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func (r Result) sarif(f Finding) sarifResult {
	out := sarifResult{Rule: f.Rule, Level: "warning", Message: sarifText{f.Message}}
	out.Properties.Check, out.Properties.Enforcement, out.Properties.Severity = r.Check, r.Enforcement, f.Severity
	if f.Severity == Info {
		out.Level = "note"
	} else if r.Blocks() {
		out.Level = "error"
	}
	var location sarifLocation
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = (&url.URL{Path: f.File}).String(), f.Line
	if f.Resource != "" {
		location.Logical = []sarifName{{f.Resource}}
	}
	if f.File != "" || f.Resource != "" {
		out.Locations = []sarifLocation{location}
	}
	return out
}
