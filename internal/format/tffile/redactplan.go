package tffile

import (
	"encoding/json"
	"maps"
	"slices"
)

// Redaction is what Plan.Redact found.
type Redaction struct {
	// Secrets are the texts that the plan marks as sensitive.
	Secrets []string
	// BeyondMarks is whether the engine's own account of the changes would show something that was hidden.
	BeyondMarks bool
}

// Redact hides what the plan marks as sensitive on either side of a change, the copies of that, and the values of the
// secret variables. If the engine did not know one of those for a secret, anything may come from it, and all values are hidden.
func (p *Plan) Redact(isSecret func(variable string) bool) Redaction {
	var r Redactor
	for name, variable := range p.Variables {
		if !isSecret(name) {
			continue
		}
		// A state that was written elsewhere may hold the value without a mark.
		r.learnSecrets(textsIn(variable.Value))
		if !p.Configuration.Root.Variables[name].Sensitive {
			p.Untracked = append(p.Untracked, name)
		}
	}
	slices.Sort(p.Untracked)
	p.Variables, r.hideAll = nil, len(p.Untracked) > 0
	hasEchoes := len(p.Echoes().redactor.secrets) > 0
	for _, c := range p.changes() {
		// What a secret replaces was one too, whether or not it was marked then.
		r.Learn(c.Before, c.AfterSensitive)
		r.Learn(c.Before, c.BeforeSensitive)
		r.Learn(c.After, c.AfterSensitive)
	}

	found := Redaction{Secrets: slices.Collect(maps.Keys(r.marked))}
	for _, resources := range [][]ResourceChange{p.ResourceChanges, p.ResourceDrift} {
		for i := range resources {
			r.hidUnmarked = false
			r.redactResource(&resources[i])
			found.BeyondMarks = found.BeyondMarks || (r.hidUnmarked && resources[i].Action() != "")
		}
	}
	for _, output := range p.OutputChanges {
		r.hidUnmarked = false
		// After a failed apply, an output may hold the echo of a secret that no resource has any more. Only a new value would tell.
		if hasEchoes && output.Before != nil && output.After == nil && output.BeforeSensitive != true {
			output.Before, r.hidUnmarked = Redacted, true
		}
		r.redactChange(output)
		found.BeyondMarks = found.BeyondMarks || (r.hidUnmarked && output.Action() != "")
	}
	for i := range p.RelevantAttributes {
		p.RelevantAttributes[i].Resource = r.hideKeys(p.RelevantAttributes[i].Resource)
	}
	return found
}

func (r *Redactor) redactResource(resource *ResourceChange) {
	if address := r.hideKeys(resource.Address); address != resource.Address {
		resource.Address, resource.ModuleAddress = address, r.hideKeys(resource.ModuleAddress)
		if resource.Index != nil {
			resource.Index, _ = json.Marshal(Redacted)
		}
	}
	resource.PreviousAddress = r.hideKeys(resource.PreviousAddress)
	r.redactChange(resource.Change)
}

func (r *Redactor) redactChange(c *ValueChange) {
	// An echo that is too short to be learnt is known only by its place.
	beforeMask, beforeEchoes := markEchoes(c.Before, c.BeforeSensitive)
	afterMask, afterEchoes := markEchoes(c.After, c.AfterSensitive)
	r.hidUnmarked = r.hidUnmarked || len(beforeEchoes)+len(afterEchoes) > 0
	c.Before, c.After = r.redact(c.Before, c.After, beforeMask, afterMask)
	if c.Importing != nil && r.reveals(c.Importing.ID) {
		c.Importing.ID, r.hidUnmarked = Redacted, true
	}
	if r.reveals(c.GeneratedConfig) {
		c.GeneratedConfig = "# The block for this resource is left out, as it may hold a secret."
	}
}
