package condition

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// The engines normalize text to NFC and count it in grapheme clusters. CEL does neither. Below U+0300 that changes nothing,
// except that a CR and an LF count as one.
const (
	mayNormalize = "[^\x00-\u02ff]"
	mayCluster   = "[^\x00-\u02ff]|\r"
	notASCII     = "[^\x00-\x7f]"
	// maxSearched keeps a rule within the cost that the API server allows at run time.
	maxSearched = 65536
)

// twins are the only characters that normalize to ASCII, such as the Kelvin sign.
var twins = map[rune]rune{'K': '\u212a', ';': '\u037e', '`': '\u1fef'}

// spellings returns each text that normalizes to one, if they are few and it is in ASCII.
func spellings(text string) (all []string, complete bool) {
	all = []string{text}
	for at, c := range text {
		if c > unicode.MaxASCII || len(all) > 4 && twins[c] != 0 {
			return all[:1], false
		}
		if twin, has := twins[c]; has {
			for _, spelt := range all {
				// Earlier twins are longer than their letters, so the place is counted from the end.
				rest := len(text) - at
				all = append(all, spelt[:len(spelt)-rest]+string(twin)+text[at+1:])
			}
		}
	}
	return all, true
}

// isPlain tells that no other text normalizes to this one.
func isPlain(text string) bool {
	all, complete := spellings(text)
	return complete && len(all) == 1
}

func matches(text, pattern string) test {
	return call("%s.matches(%s)", text, strconv.QuoteToASCII(pattern))
}

// doubtAbout passes for text that the engine may have in another form. With plain, the form cannot matter to the caller.
func doubtAbout(text value, plain bool) test {
	switch {
	case text.doubt != nil:
		return *text.doubt
	case plain:
		return never
	}
	return matches(text.cel, mayNormalize)
}

// equalTexts takes two strings, of which at most one is a constant.
func equalTexts(a, b value) outcomes {
	if a.form == isConstant {
		a, b = b, a
	}
	if b.form == isConstant {
		return isOneOf(a, []string{b.constant.AsString()})
	}
	return unless(or(doubtAbout(a, false), doubtAbout(b, false)), relation(a.cel, "==", b.cel))
}

func isOneOf(text value, choices []string) outcomes {
	var quoted []string
	exhaustive := true
	for _, choice := range choices {
		all, complete := spellings(choice)
		exhaustive = exhaustive && complete
		for _, spelt := range all {
			quoted = append(quoted, strconv.QuoteToASCII(spelt))
		}
	}
	found := relation(text.cel, "in", "["+strings.Join(quoted, ", ")+"]")
	if len(quoted) == 1 {
		found = relation(text.cel, "==", quoted[0])
	}
	// What CEL finds, the engine finds too.
	return boolean(or(found, doubtAbout(text, exhaustive)), or(not(found), doubtAbout(text, true)), never)
}

// hasPart makes startswith, endswith and strcontains.
func hasPart(method string, inGo func(text, part string) bool) builtIn {
	return func(t *translator, args []value) outcomes {
		if args[0].typ != cty.String || !args[1].isConstant(cty.String) {
			return t.giveUp("it searches for what is not constant text, or in what is not text")
		}
		part := args[1].constant.AsString()
		if args[0].form == isConstant {
			return constant(cty.BoolVal(inGo(args[0].constant.AsString(), part)))
		}
		// An accent after the part would merge with its last letter.
		found := call("%s.%s(%s)", args[0].cel, method, strconv.Quote(part))
		return boolean(or(found, doubtAbout(args[0], isPlain(part))), or(not(found), doubtAbout(args[0], false)), never)
	}
}

// search makes regex and regexall, given what each is with a match and without.
func search(found value, missed outcomes) builtIn {
	return func(t *translator, args []value) outcomes {
		text := args[1]
		if !args[0].isConstant(cty.String) || !text.isField(cty.String) {
			return t.giveUp("it searches for what is not constant text, or in what is not text")
		}
		if _, err := stdlib.RegexAll(args[0].constant, cty.StringVal("")); err != nil {
			return t.giveUp("its regular expression is not valid")
		}
		pattern := args[0].constant.AsString()
		long, hit, doubt := relation("size("+text.cel+")", ">", fmt.Sprint(maxSearched)), matches(text.cel, pattern), doubtAbout(text, false)
		mayHit := call("(%s)", or(long, hit, doubt).cel)
		lenient := "(?:" + pattern + `)|[^\x00-\x{2ff}]`
		if _, err := regexp.Compile(lenient); err == nil && text.path != nil {
			mayHit.matches = []match{{Pattern{Path: text.path, Regexp: lenient}, text.cel}}
		}
		return either(only(found).given(mayHit), missed.given(or(long, not(hit), doubt)))
	}
}

// changeCase makes lower and upper. CEL's change only ASCII.
func changeCase(method string) builtIn {
	return func(t *translator, args []value) outcomes {
		if !args[0].isField(cty.String) {
			return t.giveUp(converts)
		}
		doubt := or(doubtAbout(args[0], true), matches(args[0].cel, notASCII))
		return only(value{cel: args[0].cel + "." + method + "()", typ: cty.String, doubt: &doubt})
	}
}

func (t *translator) trimSpace(args []value) outcomes {
	if !args[0].isField(cty.String) {
		return t.giveUp(converts)
	}
	return only(value{cel: args[0].cel + ".trim()", typ: cty.String, doubt: args[0].doubt})
}
