package tags

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Verify reports each taggable resource that the plan leaves without one of the tags, as ignore_changes or a null can.
func Verify(s *subject.Subject, taggable Taggable, settings *check.Tags) (findings []check.Finding) {
	for _, r := range s.Plan.Resources {
		argument := taggable[r.Type]
		if argument == "" || !r.Planned || r.After == nil {
			continue
		}
		tags, known := planned(r, argument)
		var missing []string
		for _, key := range slices.Sorted(maps.Keys(settings.Values)) {
			if value, has := tags[key]; !has || settings.Overwrite && value != nil && *value != settings.Values[key] {
				missing = append(missing, fmt.Sprintf("%s=%s", key, settings.Values[key]))
			}
		}
		if !known {
			findings = append(findings, s.Config.Place(check.Finding{
				Rule: "tags-unknown", Severity: check.Info, Resource: r.Address, Message: "The tags were added, but are not known until apply.",
			}))
		} else if len(missing) > 0 {
			findings = append(findings, s.Config.Place(check.Finding{
				Rule: "tags-missing", Severity: check.Medium, Resource: r.Address,
				Message: fmt.Sprintf("The plan leaves it without %s. Look for ignore_changes, or for a tag that is set to null.",
					strings.Join(missing, ", ")),
			}))
		}
	}
	return findings
}

// planned returns a resource's tags, with nil for a value that is not known yet.
func planned(r subject.Resource, argument string) (tags map[string]*string, known bool) {
	// What has another shape than expected decodes to no tags, and is reported as that.
	var after, unknown map[string]json.RawMessage
	_, _ = json.Unmarshal(r.After, &after), json.Unmarshal(r.Unknown, &unknown)
	if string(unknown[argument]) == "true" {
		return nil, false
	}
	tags = map[string]*string{}
	if argument == tagBlock {
		var blocks []struct{ Key, Value *string }
		_ = json.Unmarshal(after[argument], &blocks)
		for _, block := range blocks {
			if block.Key == nil {
				return nil, false
			}
			tags[*block.Key] = block.Value
		}
		return tags, true
	}
	var values map[string]*string
	var pending map[string]bool
	_, _ = json.Unmarshal(after[argument], &values), json.Unmarshal(unknown[argument], &pending)
	for key, value := range values {
		if value != nil {
			tags[key] = value
		}
	}
	for key, is := range pending {
		if is {
			tags[key] = nil
		}
	}
	return tags, true
}
