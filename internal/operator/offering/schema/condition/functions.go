package condition

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// builtIn is a function on arguments that are no failures.
type builtIn func(*translator, []value) outcomes

// signature says how many arguments a function has, and how many of them, from the first, it refuses to be null.
type signature struct {
	args, notNull int
	call          builtIn
}

var builtIns = map[string]signature{
	"length":      {1, 1, (*translator).length},
	"contains":    {2, 1, (*translator).contains},
	"lookup":      {3, 2, (*translator).lookup},
	"keys":        {1, 1, viewOfMap(isKeys)},
	"values":      {1, 1, viewOfMap(isValues)},
	"floor":       {1, 1, (*translator).round},
	"ceil":        {1, 1, (*translator).round},
	"lower":       {1, 1, changeCase("lowerAscii")},
	"upper":       {1, 1, changeCase("upperAscii")},
	"trimspace":   {1, 1, (*translator).trimSpace},
	"startswith":  {2, 2, hasPart("startsWith", strings.HasPrefix)},
	"endswith":    {2, 2, hasPart("endsWith", strings.HasSuffix)},
	"strcontains": {2, 2, hasPart("contains", strings.Contains)},
	"regex":       {2, 2, search(value{form: isNotNull, typ: cty.DynamicPseudoType}, failure())},
	"regexall":    {2, 2, search(value{form: isNotEmpty, typ: cty.DynamicPseudoType}, constant(cty.EmptyTupleVal))},
}

func (t *translator) function(e *hclsyntax.FunctionCallExpr) outcomes {
	switch {
	case e.ExpandFinal || len(e.Args) == 0:
		return t.giveUp("it calls %s", e.Name)
	case e.Name == "can" && len(e.Args) == 1:
		tried := t.evaluate(e.Args[0])
		return boolean(tried.when(succeeded), tried.when(failed), never)
	case e.Name == "try":
		return t.try(e.Args)
	case e.Name == "coalesce":
		return t.coalesce(e.Args)
	case e.Name == "alltrue" && len(e.Args) == 1:
		found := t.seek(e.Args[0], false, func(b truth) (test, test) { return or(b.fails, b.null), b.holds })
		return boolean(found.none, found.some, found.broken)
	case e.Name == "anytrue" && len(e.Args) == 1:
		found := t.seek(e.Args[0], false, func(b truth) (test, test) { return b.holds, or(b.fails, b.null) })
		return boolean(found.some, found.none, found.broken)
	}
	return t.ordinaryFunction(e)
}

func (t *translator) ordinaryFunction(e *hclsyntax.FunctionCallExpr) outcomes {
	f, isBuiltIn := builtIns[e.Name]
	pure, isPure := onConstants[e.Name]
	if !isBuiltIn && !isPure {
		return t.giveUp("it calls %s", e.Name)
	}
	return t.apply(e.Args, func(args []value) outcomes {
		switch constants, are := constantsOf(args); {
		case are && isPure:
			return t.compute(pure, constants)
		case len(args) != f.args:
			return t.giveUp("it calls %s", e.Name)
		case slices.ContainsFunc(args[:f.notNull], value.isNull):
			return failure()
		}
		return f.call(t, args)
	})
}

func (t *translator) try(attempts []hclsyntax.Expression) outcomes {
	result := failure()
	for _, attempt := range attempts {
		next := t.evaluate(attempt).given(result.when(failed))
		result = t.bounded(either(slices.DeleteFunc(result, func(o outcome) bool { return failed(o.value) }), next))
	}
	return result
}

func (t *translator) coalesce(expressions []hclsyntax.Expression) outcomes {
	args := make([]outcomes, len(expressions))
	for i, expression := range expressions {
		args[i] = t.evaluate(expression)
	}
	return t.combine(t.unify(args...), nil, func(args []value) outcomes {
		result := failure()
		for _, arg := range slices.Backward(args) {
			if arg.isNull() {
				continue
			}
			empty := truth{holds: never, fails: always}
			if arg.typ == cty.String {
				empty = t.truthOf(t.equal(arg, constant(cty.StringVal(""))[0].value))
			}
			result = either(only(arg).given(empty.fails), result.given(empty.holds))
		}
		return result
	})
}

func (t *translator) length(args []value) outcomes {
	of, positive := args[0], only(value{form: isPositive, typ: cty.Number})
	length := value{form: isLength, cel: "size(" + of.cel + ")", typ: cty.Number}
	switch {
	case of.isConstant(cty.String):
		return t.compute(stdlib.StrlenFunc, []cty.Value{of.constant})
	case of.form == isConstant && of.constant.CanIterateElements():
		return constant(cty.NumberIntVal(int64(of.constant.LengthInt())))
	case of.form == isNotEmpty:
		return positive
	case of.isField(cty.String):
		length.doubt = new(matches(of.cel, mayCluster))
		return only(length)
	case of.typ.IsSetType():
		// The engine does not count what an instance lists twice.
		empty := relation(length.cel, "==", "0")
		return either(constant(cty.Zero).given(empty), positive.given(not(empty)))
	case of.typ.IsCollectionType():
		return only(length)
	}
	return t.giveUp(uncounted)
}

func (t *translator) contains(args []value) outcomes {
	among, sought := args[0], args[1]
	if !among.typ.IsListType() && !among.typ.IsSetType() && !among.typ.IsTupleType() {
		return t.giveUp("it calls contains on what is not a list")
	}
	if choices, are := textsOf(among); are && sought.isField(cty.String) {
		return isOneOf(sought, choices)
	}
	found := t.sweep(among, func(_, element outcomes) finding {
		same := t.truthOf(element.then(func(v value) outcomes { return t.equal(sought, v) }))
		return finding{some: same.holds, none: same.fails, broken: never}
	})
	if sought.isNull() {
		// Only newer engines look for null.
		found.broken = always
	}
	return boolean(found.some, found.none, found.broken)
}

func textsOf(list value) (texts []string, are bool) {
	if list.form != isConstant {
		return nil, false
	}
	for _, element := range list.constant.Elements() {
		if element.IsNull() {
			continue
		}
		if element.Type() != cty.String {
			return nil, false
		}
		texts = append(texts, element.AsString())
	}
	return texts, len(texts) > 0
}

func (t *translator) lookup(args []value) outcomes {
	from, fallback := args[0], only(args[2])
	if !args[1].isConstant(cty.String) || !from.typ.IsMapType() && !from.typ.IsObjectType() {
		return t.giveUp("it calls lookup")
	}
	if from.typ.IsMapType() {
		fallback = t.unify(fallback, constant(cty.NullVal(from.typ.ElementType())))[0]
	}
	found := t.index(from, args[1])
	missing := found.when(failed)
	return either(slices.DeleteFunc(found, func(o outcome) bool { return failed(o.value) }), fallback.given(missing))
}

func viewOfMap(view form) builtIn {
	return func(t *translator, args []value) outcomes {
		of := args[0]
		if of.form != inCEL || !of.typ.IsMapType() {
			return t.giveUp("it takes the keys or values of what is not a map")
		}
		if of.form, of.typ = view, cty.List(of.typ.ElementType()); view == isKeys {
			of.typ = cty.List(cty.String)
		}
		return only(of)
	}
}

func (t *translator) round(args []value) outcomes {
	if !args[0].isField(cty.Number) {
		return t.giveUp(converts)
	}
	return only(value{form: isRounded, cel: args[0].cel, typ: cty.Number})
}
