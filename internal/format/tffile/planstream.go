package tffile

import (
	"encoding/json"
	"errors"
	"io"
)

const (
	// largestValues is the most JSON of one change whose values are decoded, as they take many times that in memory.
	largestValues = 128 << 10
	// largestPart is the most JSON that is held at once.
	largestPart = 4 << 20
)

// ErrLargePart ends a ScanPlan.
var ErrLargePart = errors.New("a part of the plan has more than 4 MiB of JSON")

// ScanPlan reads a plan of any size in little memory. It hands over one redacted Plan for each resource's change or drift,
// and one for all outputs. Of a large change, that lacks the values, and whole is false.
//
// A secret that one resource marks and another does not stays in the second, so this is for plans that a server has redacted.
func ScanPlan(content io.Reader, visit func(part *Plan, whole bool)) error {
	window := &io.LimitedReader{R: content, N: largestPart}
	s := planScanner{window: window, decoder: json.NewDecoder(window), visit: visit}
	err := s.plan()
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	_, badShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && window.N <= 0:
		return ErrLargePart
	case badSyntax || badShape:
		return ErrNotPlan
	}
	return err
}

type planScanner struct {
	window  *io.LimitedReader
	decoder *json.Decoder
	visit   func(part *Plan, whole bool)
}

func (s planScanner) token() (json.Token, error) {
	s.window.N = largestPart
	return s.decoder.Token()
}

func (s planScanner) raw() (raw json.RawMessage, err error) {
	s.window.N = largestPart
	err = s.decoder.Decode(&raw)
	return raw, err
}

// each calls read for each member of the list or the object that comes next, or not at all for null.
func (s planScanner) each(opening json.Delim, read func() error) error {
	first, err := s.token()
	if err != nil || first == nil {
		return err
	}
	if first != opening {
		return ErrNotPlan
	}
	for s.decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.token()
	return err
}

func (s planScanner) plan() error {
	return s.each('{', func() error {
		key, err := s.token()
		switch {
		case err != nil:
			return err
		case key == "resource_changes" || key == "resource_drift":
			return s.each('[', func() error { return s.resource(key == "resource_drift") })
		case key == "output_changes":
			return s.outputs()
		}
		return s.skip()
	})
}

func (s planScanner) skip() error {
	for depth := 0; ; {
		token, err := s.token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
}

func (s planScanner) resource(drift bool) error {
	raw, err := s.raw()
	if err != nil {
		return err
	}
	var resource ResourceChange
	whole := len(raw) <= largestValues
	if whole {
		err = Decode(raw, &resource)
	} else {
		resource, err = withoutValues(raw)
	}
	if err != nil || resource.Change == nil {
		return ErrNotPlan
	}
	if drift {
		s.hand(&Plan{ResourceDrift: []ResourceChange{resource}}, whole)
	} else {
		s.hand(&Plan{ResourceChanges: []ResourceChange{resource}}, whole)
	}
	return nil
}

func withoutValues(raw json.RawMessage) (ResourceChange, error) {
	var outline struct {
		ResourceChange
		Change struct {
			Actions   []string  `json:"actions"`
			Importing *struct{} `json:"importing"`
		} `json:"change"`
	}
	err := json.Unmarshal(raw, &outline)
	resource := outline.ResourceChange
	resource.Change = &ValueChange{Actions: outline.Change.Actions}
	if outline.Change.Importing != nil {
		// Without the values, nothing tells whether the ID is a secret.
		resource.Change.Importing = &Import{ID: "(not shown)"}
	}
	return resource, err
}

func (s planScanner) outputs() error {
	raw, err := s.raw()
	if err != nil {
		return err
	}
	part, whole := &Plan{}, len(raw) <= largestValues
	if whole && Decode(raw, &part.OutputChanges) != nil {
		return ErrNotPlan
	}
	for _, change := range part.OutputChanges {
		if change == nil {
			return ErrNotPlan
		}
	}
	s.hand(part, whole)
	return nil
}

func (s planScanner) hand(part *Plan, whole bool) {
	part.Redact(func(string) bool { return true })
	s.visit(part, whole)
}
