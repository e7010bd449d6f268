package tffile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// markEchoes finds the marked values that a provider has copied within a resource: to the same place in another attribute, as
// from "input" to "output", or into a longer text, as from "prefix" to "id". It returns them, and a new mask that marks them too.
// An echo goes on unmarked into whatever refers to it, so it is a secret wherever it is found.
func markEchoes(resource, mask any) (withEchoes any, echoes []any) {
	attributes, _ := resource.(map[string]any)
	// Only a text that is marked by itself is looked for in others. An object that is marked whole holds ordinary words too.
	var texts []string
	eachMarked(resource, mask, nil, func(path []any, secret any) {
		withEchoes = withMark(withEchoes, path)
		if text, isText := secret.(string); isText && len(text) >= MinSecret {
			texts = append(texts, text)
		}
		// A short value at the top of an attribute, such as true, equals others by chance.
		if len(path) == 0 || secret == nil || (len(path) == 1 && len(textsIn(secret)) == 0) {
			return
		}
		for name := range attributes {
			twin := slices.Concat([]any{name}, path[1:])
			value, marks := resource, mask
			for _, step := range twin {
				value = within(value, step)
				if marks != true {
					marks = within(marks, step)
				}
			}
			if marks != true && reflect.DeepEqual(value, secret) {
				withEchoes = withMark(withEchoes, twin)
				echoes = append(echoes, secret)
			}
		}
	})
	if len(texts) == 0 {
		return withEchoes, echoes
	}
	eachUnmarkedText(resource, mask, nil, func(path []any, text string) {
		for _, secret := range texts {
			if strings.Contains(text, secret) {
				withEchoes = withMark(withEchoes, path)
				echoes = append(echoes, secret)
			}
		}
	})
	return withEchoes, echoes
}

// Echoes finds, in other values, the secrets that providers have copied to unmarked attributes.
type Echoes struct{ redactor Redactor }

// Echoes returns those of the state's resources.
func (f *State) Echoes() *Echoes { return &f.echoes }

// Echoes returns those on either side of the plan's resources. It must come before Redact.
func (p *Plan) Echoes() *Echoes {
	var e Echoes
	for _, resource := range p.ResourceChanges {
		_, before := markEchoes(resource.Change.Before, resource.Change.BeforeSensitive)
		_, after := markEchoes(resource.Change.After, resource.Change.AfterSensitive)
		e.redactor.learnSecrets(textsIn(slices.Concat(before, after)))
	}
	return &e
}

// In returns the strings and numbers of a value that hold an echo, sorted.
func (e *Echoes) In(value json.RawMessage) []string {
	var decoded any
	if len(e.redactor.secrets) == 0 || Decode(value, &decoded) != nil {
		return nil
	}
	texts := slices.DeleteFunc(textsIn(decoded), func(text string) bool { return !e.redactor.holdsSecret(text) })
	slices.Sort(texts)
	return slices.Compact(texts)
}
