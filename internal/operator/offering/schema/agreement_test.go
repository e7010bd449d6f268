package schema_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/test/testtools"
)

var (
	seed       = flag.Uint64("seed", 1, "decides the conditions and values that are put to the engine and to the rules")
	conditions = flag.Int("conditions", 132, "how many conditions to make up")
	engine     = flag.String("engine", "tofu", "the program that judges them")
)

// TestRulesRefuseNothingThatTheEngineAccepts makes up conditions and values, and has a real engine judge each pair.
func TestRulesRefuseNothingThatTheEngineAccepts(t *testing.T) {
	testtools.Slow(t, "an engine")
	t.Parallel()
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	shapes := []shape{
		text, number, truth, listOf(text), setOf(text), mapOf(number), record, record, listOf(record), mapOf(record), mapOf(listOf(text)),
	}
	values := make([][]any, len(shapes))
	var offered, judge strings.Builder
	for i, s := range shapes {
		for range 24 {
			values[i] = append(values[i], g.value(s))
		}
		fmt.Fprintf(&judge, "variable \"values%d\" { type = list(%s) }\n", i, s.hcl)
	}
	tests := make([]string, *conditions)
	judge.WriteString("output \"accepted\" {\n  value = [\n")
	for i := range tests {
		s := shapes[i%len(shapes)]
		tests[i] = g.condition(references(fmt.Sprint("var.v", i), s), 1+g.IntN(3))
		offered.WriteString(validated(fmt.Sprint("v", i), s.hcl, tests[i], "refused"))
		fmt.Fprintf(&judge, "[for var in [for one in var.values%d : { v%d = one }] : try(tobool(%s) == true, false)],\n",
			i%len(shapes), i, tests[i])
	}
	judge.WriteString("]\n}\n")
	accepted := askEngine(t, judge.String(), values)

	kind := generate(t, "", offered.String())
	checker := newChecker(t, kind)
	var refusable, refused, untranslated int
	for i, test := range tests {
		name := fmt.Sprint("v", i)
		left := slices.ContainsFunc(kind.LeftToPlan, func(entry string) bool { return strings.HasPrefix(entry, name+" ") })
		if left {
			untranslated++
		}
		for j, value := range values[i%len(shapes)] {
			raw := testtools.Must(json.Marshal(value))(t)
			err := checker.Check(v1alpha1.InstanceSpec{name: {Raw: raw}})
			if accepted[i][j] {
				require.NoError(t, err, "%s\nwith %+q\n%v", test, raw, specOf(kind).Properties[name].XValidations)
			} else if !left {
				refusable++
				if err != nil {
					refused++
					require.Regexp(t, `^spec\.v\d+: refused$`, err.Error(), test)
				}
			}
		}
	}
	t.Logf("%d of %d conditions are rules, which refuse %d of the %d values that the engine refuses",
		len(tests)-untranslated, len(tests), refused, refusable)
	// Many of the values are made to be in doubt.
	assert.Greater(t, refused, refusable*3/4)
	assert.Less(t, untranslated, len(tests)/2)
}

func askEngine(t *testing.T, configuration string, values [][]any) (accepted [][]bool) {
	dir, inputs := t.TempDir(), map[string][]any{}
	for i, list := range values {
		inputs[fmt.Sprint("values", i)] = list
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform.tfvars.json"), testtools.Must(json.Marshal(inputs))(t), 0o600))
	cmd := exec.Command(testtools.Program(t, *engine), "apply", "-auto-approve", "-no-color")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "CHECKPOINT_DISABLE=1"}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%.3000s", out)
	var state struct {
		Outputs struct{ Accepted struct{ Value [][]bool } }
	}
	require.NoError(t, json.Unmarshal(testtools.Must(os.ReadFile(filepath.Join(dir, "terraform.tfstate")))(t), &state))
	return state.Outputs.Accepted.Value
}

// shape is a type. Its kind is the first word of it.
type shape struct {
	kind, hcl  string
	element    *shape
	attributes map[string]shape
}

var (
	text   = shape{kind: "string", hcl: "string"}
	number = shape{kind: "number", hcl: "number"}
	truth  = shape{kind: "bool", hcl: "bool"}
	record = shape{
		kind: "object",
		hcl: `object({ must = string, namespace = optional(string), a-b = optional(string, "ab"), n = optional(number), m = optional(number, 2),
			on = optional(bool), list = optional(list(string)), set = optional(set(string), ["a"]),
			inner = optional(object({ in = optional(string, "K") }), {}), maybe = optional(object({ n = optional(number, 1) })) })`,
		attributes: map[string]shape{
			"must": text, "namespace": text, "a-b": text, "n": number, "m": number, "on": truth, "list": listOf(text), "set": setOf(text),
			"inner": {kind: "object", attributes: map[string]shape{"in": text}},
			"maybe": {kind: "object", attributes: map[string]shape{"n": number}},
		},
	}
)

func listOf(s shape) shape { return shape{kind: "list", hcl: "list(" + s.hcl + ")", element: &s} }
func setOf(s shape) shape  { return shape{kind: "set", hcl: "set(" + s.hcl + ")", element: &s} }
func mapOf(s shape) shape  { return shape{kind: "map", hcl: "map(" + s.hcl + ")", element: &s} }

type reference struct {
	hcl string
	shape
}

func references(hcl string, s shape) []reference {
	all := []reference{{hcl, s}}
	for _, name := range slices.Sorted(maps.Keys(s.attributes)) {
		all = append(all, references(hcl+"."+name, s.attributes[name])...)
	}
	return all
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// texts include those that the engines normalize, or count otherwise than CEL.
var (
	texts = []string{
		"", "a", "b", "ab", "abc", "A", "KaK", " a ", `"\`, "1", "\u00e9", "\u00c9", "a\r\nb", "e\u0301", "\u212aa\u212a", "a\u0301b",
	}
	numbers = []json.Number{"0", "1", "2", "3", "-1", "0.1", "2.5", "9007199254740993", "9007199254740992"}
)

func (g generator) value(s shape) any {
	switch s.kind {
	case "string":
		return pick(g, texts...)
	case "number":
		return pick(g, numbers...)
	case "bool":
		return g.IntN(2) == 0
	case "list", "set":
		list := []any{}
		for range g.IntN(4) {
			list = append(list, g.value(*s.element))
		}
		return list
	}
	object := map[string]any{}
	for range g.IntN(3) {
		if s.kind == "map" {
			object[pick(g, "a", "b", "ab", "e\u0301")] = g.value(*s.element)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.attributes)) {
		if chance := g.IntN(6); chance == 0 {
			object[name] = nil
		} else if chance > 1 || name == "must" {
			object[name] = g.value(s.attributes[name])
		}
	}
	return object
}

func (g generator) condition(scope []reference, depth int) string {
	if depth == 0 {
		return g.about(pick(g, scope...), scope, 0)
	}
	inner := func() string { return g.condition(scope, depth-1) }
	switch g.IntN(12) {
	case 0, 1:
		return "(" + inner() + " && " + inner() + ")"
	case 2, 3:
		return "(" + inner() + " || " + inner() + ")"
	case 4, 5:
		return "!(" + inner() + ")"
	case 6:
		return "(" + inner() + " ? " + inner() + " : " + inner() + ")"
	case 7:
		return pick(g, "try("+inner()+", "+inner()+")", "can("+inner()+")", "anytrue(["+inner()+", "+inner()+"])")
	}
	return g.about(pick(g, scope...), scope, depth-1)
}

func (g generator) about(r reference, scope []reference, depth int) string {
	other := pick(g, slices.DeleteFunc(slices.Clone(scope), func(o reference) bool { return o.kind != r.kind })...).hcl
	switch {
	case g.IntN(10) == 0 || r.kind == "object":
		return "(" + r.hcl + pick(g, " == ", " != ") + "null)"
	case r.kind == "string":
		return g.aboutText(pick(g, r.hcl, r.hcl, r.hcl, "lower("+r.hcl+")", "trimspace("+r.hcl+")", "coalesce("+r.hcl+`, "b")`,
			"try(upper("+r.hcl+`), "a")`), other)
	case r.kind == "number":
		return pick(g, g.compared(r.hcl), g.compared(r.hcl), g.compared("coalesce("+r.hcl+", 1)"), "("+r.hcl+g.operator()+other+")",
			"contains([1, 2.5], "+r.hcl+")", "(floor("+r.hcl+") == "+r.hcl+")", "(2"+g.operator()+r.hcl+")")
	case r.kind == "bool":
		return pick(g, r.hcl, "("+r.hcl+" == false)")
	}
	return g.aboutCollection(r, scope, depth)
}

func (g generator) operator() string { return pick(g, " == ", " != ", " < ", " <= ", " > ", " >= ") }

func (g generator) compared(number string) string {
	return "(" + number + g.operator() + pick(g, "0", "1", "2", "3", "0.1") + ")"
}

func (g generator) quoted() string { return fmt.Sprintf("%+q", pick(g, texts...)) }

func (g generator) aboutText(text, other string) string {
	pattern := pick(g, `"^[a-z]+$"`, `"^.{1,2}$"`, `"(?i)^k"`, `"\u00e9"`, `"^(a)(b)?"`, `"\\s"`)
	return pick(g,
		"("+text+pick(g, " == ", " != ")+pick(g, g.quoted(), g.quoted(), other, "1")+")",
		"contains(["+g.quoted()+", "+g.quoted()+", "+pick(g, g.quoted(), "null", "1")+"], "+text+")",
		g.compared("length("+text+")"),
		"can(regex("+pattern+", "+text+"))",
		g.compared("length(regexall("+pattern+", "+text+"))"),
		pick(g, "startswith", "endswith", "strcontains")+"("+text+", "+g.quoted()+")",
	)
}

func (g generator) aboutCollection(r reference, scope []reference, depth int) string {
	key, element := fmt.Sprint("k", len(scope)), fmt.Sprint("e", len(scope))
	inner := references(element, *r.element)
	if r.kind == "list" {
		inner = append(inner, reference{key, number})
	} else {
		inner = append(inner, reference{key, text})
	}
	inner = slices.Concat(inner, inner, inner, scope)
	over, empty := r.hcl, map[bool]string{true: "{}", false: "[]"}[r.kind == "map"]
	if g.IntN(4) == 0 {
		over = pick(g, "coalesce("+over+", "+empty+")", "("+over+" == null ? "+empty+" : "+over+")")
	}
	loop := "[for " + key + ", " + element + " in " + over + " : " + g.condition(inner, depth)
	filtered := loop + " if " + g.condition(inner, 0) + "]"
	choices := []string{
		"alltrue(" + loop + "])", "alltrue(" + loop + "])", "anytrue(" + loop + "])", "alltrue(" + filtered + ")",
		"alltrue(flatten([" + loop + "]]))", "(length(" + filtered + ") == 0)", g.compared("length(" + over + ")"),
	}
	switch {
	case r.kind == "map" && r.element.kind == "number":
		choices = append(choices, g.compared(r.hcl+`["a"]`), g.compared("lookup("+r.hcl+`, "b", 2)`), "contains(values("+r.hcl+"), 1)")
	case r.kind == "map":
		choices = append(choices, "contains(keys("+r.hcl+"), "+g.quoted()+")", "can("+r.hcl+".ab)")
	case r.element.kind == "string":
		choices = append(choices, "contains("+r.hcl+", "+g.quoted()+")", "("+r.hcl+"[1] == "+g.quoted()+")")
	}
	return pick(g, choices...)
}
