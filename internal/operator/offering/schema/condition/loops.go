package condition

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// The API server prices a loop over a list by the million elements that fit into a request, which few rules can afford.
	// So a rule loops over the first indexes, and leaves further elements to the plan.
	maxListed = 64
	// maxMapped keeps a loop over a map within the cost that the API server allows at run time.
	maxMapped = 1000
)

var firstIndexes = func() string {
	indexes := make([]string, maxListed)
	for i := range indexes {
		indexes[i] = fmt.Sprint(i)
	}
	return "[" + strings.Join(indexes, ",") + "]"
}()

// finding is the result of looking through elements: some are what was sought, none is, or the engine fails on one.
type finding struct{ some, none, broken test }

var nothing = finding{some: never, none: always, broken: never}

func (t *translator) together(a, b finding) finding {
	both := finding{some: or(a.some, b.some), none: and(a.none, b.none), broken: or(a.broken, b.broken)}
	if max(len(both.some.cel), len(both.none.cel), len(both.broken.cel)) > maxTest {
		t.giveUp(tooComplex)
		return nothing
	}
	return both
}

// seek looks through a list of bools. With flat, lists within it are looked through too.
func (t *translator) seek(list hclsyntax.Expression, flat bool, judge func(truth) (sought, other test)) finding {
	ofBool := func(element outcomes) finding {
		b := t.truthOf(element)
		sought, other := judge(b)
		return finding{some: sought, none: other, broken: b.broken}
	}
	ofElement := func(element hclsyntax.Expression) finding {
		switch element.(type) {
		case *hclsyntax.ForExpr, *hclsyntax.TupleConsExpr:
			if flat {
				return t.seek(element, flat, judge)
			}
		}
		return ofBool(t.evaluate(element))
	}
	switch e := list.(type) {
	case *hclsyntax.ForExpr:
		return t.loop(e, ofElement)
	case *hclsyntax.TupleConsExpr:
		found := nothing
		for _, element := range e.Exprs {
			found = t.together(found, ofElement(element))
		}
		return found
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "flatten" && len(e.Args) == 1 && !e.ExpandFinal {
			return t.seek(e.Args[0], true, judge)
		}
	}
	t.giveUp("it passes alltrue or anytrue a list that is not written there")
	return nothing
}

// filtered returns a for expression as a value, of which only is known whether it is empty.
func (t *translator) filtered(e *hclsyntax.ForExpr) outcomes {
	found := t.loop(e, func(element hclsyntax.Expression) finding {
		result := t.evaluate(element)
		return finding{some: result.when(succeeded), none: never, broken: result.when(failed)}
	})
	some := only(value{form: isNotEmpty, typ: cty.DynamicPseudoType})
	return either(constant(cty.EmptyTupleVal).given(found.none), some.given(found.some), failure().given(found.broken))
}

// loop looks through the results of a for expression.
func (t *translator) loop(e *hclsyntax.ForExpr, look func(hclsyntax.Expression) finding) finding {
	if e.KeyExpr != nil {
		t.giveUp("it builds an object from the variable")
	}
	found := finding{some: never, none: never, broken: never}
	for _, collection := range t.evaluate(e.CollExpr) {
		if collection.form == isFailure || collection.isNull() {
			found.broken = or(found.broken, collection.when)
			continue
		}
		within := t.sweep(collection.value, func(key, element outcomes) finding {
			t.bound = append(t.bound, binding{e.KeyVar, key}, binding{e.ValVar, element})
			defer func() { t.bound = t.bound[:len(t.bound)-2] }()
			one := look(e.ValExpr)
			if e.CondExpr == nil {
				return one
			}
			kept := t.truthOf(t.evaluate(e.CondExpr))
			return finding{
				some: and(kept.holds, one.some), none: or(kept.fails, and(kept.holds, one.none)),
				broken: or(kept.null, kept.broken, and(kept.holds, one.broken)),
			}
		})
		found.some = or(found.some, and(collection.when, within.some))
		found.none = or(found.none, and(collection.when, within.none))
		found.broken = or(found.broken, and(collection.when, within.broken))
	}
	return found
}

// sweep looks through the elements of a collection that is not null.
func (t *translator) sweep(collection value, look func(key, element outcomes) finding) finding {
	if collection.form == isConstant && collection.constant.CanIterateElements() {
		found := nothing
		for key, element := range collection.constant.Elements() {
			if t.step() {
				found = t.together(found, look(constant(key), constant(element)))
			}
		}
		return found
	}
	if !collection.typ.IsCollectionType() {
		t.giveUp("it loops over what is not a list, a set or a map of the variable")
		return nothing
	}
	t.loops++
	defer func() { t.loops-- }()
	if collection.form == inCEL && !collection.typ.IsMapType() {
		return sweepList(collection, fmt.Sprint("i", t.loops), look)
	}
	return sweepMap(collection, fmt.Sprint("k", t.loops), look)
}

func sweepList(list value, index string, look func(key, element outcomes) finding) finding {
	element := list.inner(list.cel+"["+index+"]", list.typ.ElementType(), Elements)
	key := only(value{form: isLength, cel: index, typ: cty.Number})
	if list.typ.IsSetType() {
		key = field(element)
	}
	r := celRange{
		over: firstIndexes, variable: index, size: "size(" + list.cel + ")", limit: maxListed, element: element.cel,
		exists: relation(index, "<", "size("+list.cel+")"),
	}
	return r.quantify(look(key, field(element)))
}

func sweepMap(m value, name string, look func(key, element outcomes) finding) finding {
	entry := m.inner(m.cel+"["+name+"]", m.typ.ElementType(), Elements)
	key, element := only(value{cel: name, typ: cty.String}), field(entry)
	if m.form == isKeys {
		element = key
	}
	if m.form != inCEL {
		// CEL has no position for an entry. Whatever uses this one gives up.
		key = only(value{form: isNotNull, typ: cty.DynamicPseudoType})
	}
	r := celRange{over: m.cel, variable: name, size: "size(" + m.cel + ")", limit: maxMapped, element: entry.cel, exists: always}
	return r.quantify(look(key, element))
}

// celRange is what a loop in CEL runs over.
type celRange struct {
	over, variable string
	// exists passes if there is an element for the variable.
	exists  test
	element string
	// Of a collection whose size is above the limit, not every element is seen.
	size  string
	limit int
}

// quantify turns a finding about one element into one about all.
func (r celRange) quantify(one finding) finding {
	large := relation(r.size, ">", fmt.Sprint(r.limit))
	some := func(t test) test {
		switch {
		case t.is(never):
			return never
		case t.is(always):
			return relation(r.size, ">", "0")
		}
		return or(large, call("%s.exists(%s, %s)", r.over, r.variable, and(r.exists, t).cel))
	}
	all := call("%s.all(%s, %s)", r.over, r.variable, or(not(r.exists), one.none).cel)
	if r.exists.is(always) {
		all = call("(%s)", or(large, all).cel)
	}
	all.matches = slices.DeleteFunc(one.none.implied(), func(m match) bool { return !m.isWithin(r.element) })
	switch {
	case one.none.is(always):
		all = always
	case one.none.is(never):
		all = relation(r.size, "==", "0")
	}
	return finding{some: some(one.some), none: all, broken: some(one.broken)}
}
