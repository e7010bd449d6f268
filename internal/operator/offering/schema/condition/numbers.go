package condition

import (
	"math"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxExact is below the size at which CEL's doubles begin to skip whole numbers, which the engines tell apart.
const maxExact = 9e15

var mirrored = map[string]string{"==": "==", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

// compare takes two numbers, of which at most one is a constant.
func (t *translator) compare(a value, operator string, b value) outcomes {
	if a.typ != cty.Number || b.typ != cty.Number {
		return t.giveUp(converts)
	}
	if a.form == isConstant || b.form == isRounded {
		a, operator, b = b, mirrored[operator], a
	}
	switch {
	case a.form == isRounded && b.form == inCEL && a.cel == b.cel && operator == "==":
		return exactly(or(isHuge(a.cel), relation("double(int("+a.cel+"))", "==", a.cel)))
	case a.form == isRounded:
		return t.giveUp("it calculates with the variable")
	case b.form == isConstant:
		return t.compareWithConstant(a, operator, b.constant)
	case a.form == isLength && b.form == isLength && a.doubt == nil && b.doubt == nil:
		return exactly(relation(a.cel, operator, b.cel))
	case a.form == inCEL && b.form == inCEL:
		return unless(and(relation(a.cel, "==", b.cel), isHuge(a.cel)), relation(a.cel, operator, b.cel))
	}
	return t.giveUp(uncounted)
}

const uncounted = "it needs a count that CEL would make differently"

func isHuge(number string) test {
	return or(relation(number, ">", double(maxExact)), relation(number, "<", double(-maxExact)))
}

func (t *translator) compareWithConstant(a value, operator string, b cty.Value) outcomes {
	n, fits := asDouble(b)
	switch {
	case !fits:
		return t.giveUp("it has a number that is too large or too precise for CEL")
	case a.form == inCEL:
		return exactly(relation(a.cel, operator, double(n)))
	case a.form == isPositive && (n < 1 || n == 1 && (operator == "<" || operator == ">=")):
		return constant(cty.BoolVal(strings.HasPrefix(operator, ">")))
	case a.form == isLength && n == math.Trunc(n):
		return boolean(mayHaveLength(a, operator, n), mayHaveLength(a, opposites[operator], n), never)
	}
	return t.giveUp(uncounted)
}

// mayHaveLength allows for a length that is in doubt. The engine's is then between 1 and CEL's.
func mayHaveLength(length value, operator string, n float64) test {
	holds := relation(length.cel, operator, strconv.Itoa(int(n)))
	ifSmaller := map[string]bool{"<": n > 1, "<=": n >= 1, "==": n >= 1, "!=": n > 1}
	if length.doubt != nil && ifSmaller[operator] {
		return or(holds, *length.doubt)
	}
	return holds
}

// asDouble returns a number if an instance can spell the very same one, so that both sides order others around it alike.
func asDouble(number cty.Value) (float64, bool) {
	n, _ := number.AsBigFloat().Float64()
	return n, math.Abs(n) <= maxExact && cty.MustParseNumberVal(double(n)).AsBigFloat().Cmp(number.AsBigFloat()) == 0
}

func double(n float64) string {
	text := strconv.FormatFloat(n, 'g', -1, 64)
	if !strings.ContainsAny(text, ".eI") {
		text += ".0"
	}
	return text
}
