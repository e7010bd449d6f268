package runner

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	masked = "(sensitive value)"
	// minSecret is the length below which masking would garble a log and still give the value away.
	minSecret = 4
)

// masker hides secrets in text. The engine hides only what the configuration declares sensitive, and
// nothing in what providers and provisioners print.
type masker struct {
	literal *strings.Replacer
	// wrapped matches secrets with spaces, which the engine may break over lines.
	wrapped []*regexp.Regexp
}

func newMasker(secrets []string) *masker {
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
	// Longest first, so that a secret which begins with another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		if len(form) >= minSecret {
			pairs = append(pairs, form, masked)
		}
	}
	m.literal = strings.NewReplacer(pairs...)
	return m
}

// spellings are the forms in which a secret is likely to be printed. A plan shows a text of several lines
// line by line, and a JSON document value by value.
func spellings(secret string) []string {
	parts := []string{secret}
	for line := range strings.Lines(secret) {
		parts = append(parts, strings.TrimSpace(line))
	}
	parts = append(parts, stringsInJSON(secret)...)
	forms := []string{base64.StdEncoding.EncodeToString([]byte(secret)), url.QueryEscape(secret)}
	for _, part := range parts {
		quoted := strconv.Quote(part)
		inJSON, _ := json.Marshal(part)
		forms = append(forms, part, quoted[1:len(quoted)-1], string(inJSON[1:len(inJSON)-1]))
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
	for _, member := range object {
		members = append(members, member)
	}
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

func (m *masker) mask(text string) string {
	for _, pattern := range m.wrapped {
		text = pattern.ReplaceAllLiteralString(text, masked)
	}
	return m.literal.Replace(text)
}
