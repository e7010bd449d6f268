package runner

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
)

const (
	masked    = tffile.Redacted
	minSecret = tffile.MinSecret
	// minLearnt is higher, since a value that is sensitive as a whole holds ordinary words too.
	minLearnt = 8
)

// masker hides secrets in the text that no marks come with: what providers and provisioners print.
type masker struct {
	// given are the secrets that the run was given, and learnt what the engine has marked as sensitive.
	given, learnt *strings.Replacer
	// wrapped matches secrets with spaces, which the engine may break over lines.
	wrapped []*regexp.Regexp
}

func newMasker(secrets, learnt []string) *masker {
	m := &masker{}
	var forms []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) < minSecret {
			continue
		}
		forms = append(forms, spellings(secret)...)
		if words := strings.Fields(secret); len(words) > 1 && !strings.Contains(secret, "\n") {
			for i, word := range words {
				words[i] = regexp.QuoteMeta(word)
			}
			if pattern, err := regexp.Compile(strings.Join(words, `\s+`)); err == nil {
				m.wrapped = append(m.wrapped, pattern)
			}
		}
	}
	m.given = replacerOf(forms, minSecret)

	forms = nil
	for _, secret := range learnt {
		if len(secret) >= minLearnt {
			forms = append(forms, tffile.Spellings(secret)...)
			forms = append(forms, strings.Split(secret, "\n")...)
		}
	}
	m.learnt = replacerOf(forms, minLearnt)
	return m
}

func replacerOf(forms []string, shortest int) *strings.Replacer {
	// Longest first, so that a secret which begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		if len(strings.TrimSpace(form)) >= shortest {
			pairs = append(pairs, form, masked)
		}
	}
	return strings.NewReplacer(pairs...)
}

// spellings are the forms in which a secret is likely to be printed. A plan shows a text of several lines
// line by line, and a JSON document value by value.
func spellings(secret string) []string {
	parts := []string{secret}
	for line := range strings.Lines(secret) {
		parts = append(parts, strings.TrimSpace(line))
	}
	parts = append(parts, stringsInJSON(secret)...)
	var forms []string
	for _, part := range parts {
		forms = append(forms, tffile.Spellings(part)...)
	}
	return forms
}

// stringsInJSON returns the string values of a JSON object or array, and of their lines.
func stringsInJSON(text string) []string {
	var object map[string]json.RawMessage
	var members []json.RawMessage
	if json.Unmarshal([]byte(text), &object) != nil {
		_ = json.Unmarshal([]byte(text), &members) // Anything but an array leaves it empty.
	}
	members = slices.AppendSeq(members, maps.Values(object))
	var found []string
	for _, member := range members {
		var value string
		if json.Unmarshal(member, &value) == nil {
			found = append(append(found, value), strings.Split(value, "\n")...)
		} else {
			found = append(found, stringsInJSON(string(member))...)
		}
	}
	return found
}

func (m *masker) mask(text string) string { return m.maskGiven(m.learnt.Replace(text)) }

// maskGiven is for text in which what the engine marks is hidden already.
func (m *masker) maskGiven(text string) string {
	for _, pattern := range m.wrapped {
		text = pattern.ReplaceAllLiteralString(text, masked)
	}
	return m.given.Replace(text)
}

// maskAddress keeps the names in an address, which come from no value.
func (m *masker) maskAddress(address string) string { return tffile.EditKeys(address, m.mask) }
