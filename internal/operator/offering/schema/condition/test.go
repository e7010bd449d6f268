package condition

import (
	"fmt"
	"slices"
	"strings"
)

// test is a boolean expression in CEL. A whole one cannot fail: CEL drops the error of an operand that && or || does not need,
// and each use of a field is joined with the test that it is there.
type test struct {
	cel string
	// joiner is && or || for a test that is made of parts.
	joiner string
	parts  []test
	// opposite is the negation of a test without parts.
	opposite string

	// absent is the field whose absence is all that this tests, and present the reverse.
	absent, present string
	// matches hold whenever this does.
	matches []match
}

// match is a Pattern for the field that an expression names.
type match struct {
	Pattern
	field string
}

var (
	always = test{cel: "true", opposite: "false"}
	never  = test{cel: "false", opposite: "true"}
)

func (t test) is(other test) bool { return t.cel == other.cel }

// call returns a test that needs no parentheses.
func call(format string, args ...any) test {
	cel := fmt.Sprintf(format, args...)
	return test{cel: cel, opposite: "!" + cel}
}

var opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

func relation(left, operator, right string) test {
	cel := left + " " + operator + " " + right
	if opposite, has := opposites[operator]; has {
		return test{cel: cel, opposite: left + " " + opposite + " " + right}
	}
	return test{cel: cel, opposite: "!(" + cel + ")"}
}

func not(t test) test {
	if t.joiner == "" {
		return test{cel: t.opposite, opposite: t.cel, absent: t.present, present: t.absent}
	}
	parts := make([]test, len(t.parts))
	for i, part := range t.parts {
		parts[i] = not(part)
	}
	if t.joiner == "&&" {
		return or(parts...)
	}
	return and(parts...)
}

func and(tests ...test) test { return join("&&", always, tests) }
func or(tests ...test) test  { return join("||", never, tests) }

// join leaves out what cannot change the result, since the API server charges for every operand.
func join(joiner string, neutral test, tests []test) test {
	var parts []test
	seen := map[string]bool{neutral.cel: true}
	for _, t := range tests {
		operands := []test{t}
		if t.joiner == joiner {
			operands = t.parts
		}
		for _, operand := range operands {
			if seen[operand.opposite] {
				return not(neutral)
			}
			if !seen[operand.cel] {
				seen[operand.cel] = true
				parts = append(parts, operand)
			}
		}
	}
	// !a || (a && b) is !a || b.
	settled := func(inner test) bool { return seen[inner.opposite] }
	for i, part := range parts {
		if slices.ContainsFunc(part.parts, settled) {
			parts[i] = join(part.joiner, not(neutral), slices.DeleteFunc(slices.Clone(part.parts), settled))
			return join(joiner, neutral, parts)
		}
	}
	return written(joiner, neutral, parts)
}

func written(joiner string, neutral test, parts []test) test {
	switch len(parts) {
	case 0:
		return neutral
	case 1:
		return parts[0]
	}
	operands := make([]string, len(parts))
	for i, part := range parts {
		if operands[i] = part.cel; part.joiner != "" {
			operands[i] = "(" + part.cel + ")"
		}
	}
	return test{cel: strings.Join(operands, " "+joiner+" "), joiner: joiner, parts: parts}
}

// implied returns the matches that hold, for fields that are there, whenever the test does.
func (t test) implied() []match {
	matches := slices.Clone(t.matches)
	for _, part := range t.parts {
		for _, m := range part.implied() {
			escapes := func(other test) bool { return !other.is(part) && !m.isWithin(other.absent) }
			if t.joiner == "&&" || !slices.ContainsFunc(t.parts, escapes) {
				matches = append(matches, m)
			}
		}
	}
	return matches
}

func (m match) isWithin(field string) bool {
	rest, is := strings.CutPrefix(m.field, field)
	return is && field != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
