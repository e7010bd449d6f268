package condition

import (
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

// form says how much is known of a value.
type form int

const (
	// inCEL is a value, never null, that an expression in CEL gives.
	inCEL form = iota
	isConstant
	// isFailure stands for an error of the engine.
	isFailure
	// isLength is an int in CEL.
	isLength
	// isRounded is what floor or ceil makes of an expression.
	isRounded
	// isKeys and isValues are those of a map.
	isKeys
	isValues
	// Of these, no more is known than their names say.
	isPositive
	isNotEmpty
	isNotNull
)

type value struct {
	form     form
	constant cty.Value
	cel      string
	typ      cty.Type
	defaults *typeexpr.Defaults
	// path is the place in the variable's schema. It is nil for what is computed, or is one element of several.
	path []string
	// doubt passes where the engine may have another text, or a smaller length, than CEL. It is nil if they always agree.
	doubt *test
}

func (v value) isNull() bool { return v.form == isConstant && v.constant.IsNull() }

func (v value) isField(typ cty.Type) bool { return v.form == inCEL && v.typ == typ }

func (v value) isConstant(typ cty.Type) bool {
	return v.form == isConstant && !v.isNull() && v.typ == typ
}

// outcome is a value that an expression may have. The tests of several outcomes may pass together.
type outcome struct {
	when test
	value
}

type outcomes []outcome

func only(v value) outcomes { return outcomes{{always, v}} }

func constant(v cty.Value) outcomes { return only(value{form: isConstant, constant: v, typ: v.Type()}) }

func failure() outcomes { return only(value{form: isFailure, typ: cty.DynamicPseudoType}) }

// field returns a value in CEL. A bool becomes its two constants, so that no operator has to know of others.
func field(v value) outcomes {
	if v.typ == cty.Bool {
		return exactly(call("%s", v.cel))
	}
	return only(v)
}

// given returns the outcomes as they are under one more test.
func (o outcomes) given(when test) outcomes {
	var narrowed outcomes
	for _, one := range o {
		if one.when = and(when, one.when); !one.when.is(never) {
			narrowed = append(narrowed, one)
		}
	}
	return narrowed
}

// either joins outcomes, and keeps one for each constant.
func either(alternatives ...outcomes) outcomes {
	var all outcomes
	for _, one := range slices.Concat(alternatives...) {
		at := slices.IndexFunc(all, func(other outcome) bool {
			return one.form == other.form && (one.form == isFailure || one.form == isConstant && one.constant.RawEquals(other.constant))
		})
		if at < 0 {
			all = append(all, one)
		} else {
			all[at].when = or(all[at].when, one.when)
		}
	}
	return all
}

// then applies a step to each value. A failure stays one.
func (o outcomes) then(step func(value) outcomes) outcomes {
	var results []outcomes
	for _, one := range o {
		if one.form == isFailure {
			results = append(results, outcomes{one})
		} else {
			results = append(results, step(one.value).given(one.when))
		}
	}
	return either(results...)
}

// when returns the test for the values that a function picks.
func (o outcomes) when(picks func(value) bool) test {
	var tests []test
	for _, one := range o {
		if picks(one.value) {
			tests = append(tests, one.when)
		}
	}
	return or(tests...)
}

func failed(v value) bool    { return v.form == isFailure }
func succeeded(v value) bool { return v.form != isFailure }

// truth has the outcomes of a bool.
type truth struct{ holds, fails, null, broken test }

func boolean(holds, fails, broken test) outcomes {
	return either(constant(cty.True).given(holds), constant(cty.False).given(fails), failure().given(broken))
}

func exactly(holds test) outcomes { return boolean(holds, not(holds), never) }

// unless is exactly, except that where doubt passes both results are possible.
func unless(doubt, holds test) outcomes {
	return boolean(or(holds, doubt), or(not(holds), doubt), never)
}

func (t *translator) truthOf(o outcomes) truth {
	for _, one := range o {
		if one.form != isFailure && !one.isNull() && one.typ != cty.Bool {
			t.giveUp(converts)
		}
	}
	is := func(want cty.Value) test {
		return o.when(func(v value) bool { return v.isConstant(cty.Bool) && v.constant.RawEquals(want) })
	}
	return truth{holds: is(cty.True), fails: is(cty.False), null: o.when(value.isNull), broken: o.when(failed)}
}
