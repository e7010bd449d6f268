// Package yamlhint names the slips of typing and pasting that a YAML parser reports only by their effect.
package yamlhint

import (
	"bytes"
	"fmt"
	"regexp"
)

// The first pattern to match names the slip. Each must match within one line.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^\ufeff?```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile("(?m)^ *\u00a0|[:-]\u00a0"), "has a no-break space; type a plain one"},
	{regexp.MustCompile(`(?m)^ *\t+\S`), "is indented with a tab; use spaces"},
}

var bySlip = regexp.MustCompile(`cannot start any token|mapping values are not allowed|could not find expected ':'|tab character`)

var indentedByNoBreak = regexp.MustCompile("(?m)^ *\u00a0")

// Add adds the likely cause to an error about a text. It quotes nothing, since the text may hold secrets.
func Add(err error, text []byte) error {
	// A line that begins with a no-break space is read as a key of the top level, which may lead to any error.
	if !bySlip.MatchString(err.Error()) && !indentedByNoBreak.Match(text) {
		return err
	}
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("%w (line %d %s)", err, 1+bytes.Count(text[:at[0]], []byte("\n")), slip.advice)
		}
	}
	return err
}
