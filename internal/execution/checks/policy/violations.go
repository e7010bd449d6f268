package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// A decision that is only true or false gets its meaning from its name.
var (
	forbids = regexp.MustCompile(`\.(deny|violation|warn|fail)\w*$`)
	permits = regexp.MustCompile(`\.(allow|authz|pass)\w*$`)
)

// violations reads a decision's value, which is nil when it is undefined.
func violations(value any, query string) (findings []check.Finding, err error) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			findings = append(findings, violation(element))
		}
		return findings, nil
	case map[string]any:
		// This is what "deny[msg] if" makes: an object of messages.
		for message, holds := range value {
			if holds != true {
				return nil, fmt.Errorf("%s is an object; name a rule that is a set of violations", query)
			}
			findings = append(findings, violation(message))
		}
		return findings, nil
	case bool, nil:
		if !forbids.MatchString(query) && !permits.MatchString(query) {
			return nil, fmt.Errorf("%s is not a set of violations, and its name begins with neither deny nor allow", query)
		}
		if holds := value == true; holds == forbids.MatchString(query) {
			findings = append(findings, violation(fmt.Sprintf("%s is %t", query, holds)))
		}
		return findings, nil
	}
	return []check.Finding{violation(value)}, nil
}

// violation takes a message, or an object that says more.
func violation(value any) check.Finding {
	if message, is := value.(string); is {
		return check.Finding{Severity: check.High, Message: message}
	}
	text, _ := json.Marshal(value) // It came from JSON.
	var fields struct {
		Msg, Message, Resource, Address, Rule, Severity string
	}
	_ = json.Unmarshal(text, &fields) // Any other shape is shown as it is.
	f := check.Finding{
		Rule: fields.Rule, Severity: check.Severity(strings.ToUpper(fields.Severity)),
		Resource: cmp.Or(fields.Resource, fields.Address), Message: cmp.Or(fields.Msg, fields.Message, string(text)),
	}
	if !f.Severity.AtLeast(check.Low) {
		f.Severity = check.High
	}
	return f
}

// resourceIn returns the longest of the plan's addresses that a message holds.
func resourceIn(message string, plan *subject.Plan) (address string) {
	for _, r := range plan.Resources {
		if len(r.Address) > len(address) && strings.Contains(message, r.Address) {
			address = r.Address
		}
	}
	return address
}
