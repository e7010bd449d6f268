package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConditionsThatBecomeRules(t *testing.T) {
	const port = "object({ from = number, to = optional(number, 80), name = optional(string) })"
	for _, c := range []struct{ typ, condition, good, bad string }{
		{"string", `var.v == null || contains(["a", "b"], lower(var.v))`, "A", "c"},
		{"string", `var.v != "\") || true || (\""`, "a", `'") || true || ("'`},
		{"string", `length(var.v) >= 2 && length(var.v) <= 3`, `"e\u0301e\u0301"`, "abcd"},
		{"string", `can(regex("^[a-z\\d]+$", var.v))`, "a1", "Müller"},
		{"string", `can(regex("^a+$", var.v))`, strings.Repeat("a", 1<<20), `"a\n"`},
		{"string", `length(regexall("--", var.v)) == 0`, "a-b", "a--b"},
		{"string", `startswith(var.v, "a") && !endswith(var.v, "-") && trimspace(var.v) == var.v`, "ab", "a-"},
		{"number", `var.v > 0.1 && var.v <= 2 * 1024 && floor(var.v) == var.v`, "2048", "1.5"},
		{"bool", `var.v`, "true", "false"},
		{"set(string)", `length(var.v) > 0`, "[a, a]", "[]"},
		{"list(string)", `alltrue([for s in var.v : contains(["a", "b", "c", "KMS"], s)])`, "[a, KMS]", "[a, e]"},
		{"list(string)", `contains(var.v, "b")`, "[" + strings.Repeat("a, ", 100) + "b]", "[a]"},
		{"map(string)", `contains(keys(var.v), "owner") && lookup(var.v, "tier", "a") != "b"`, "{owner: a}", "{owner: a, tier: b}"},
		{"map(string)", `alltrue([for k, _ in var.v : can(regex("^[a-z]+$", k))])`, "{a: b}", "{A: b}"},
		{port, `var.v.from <= var.v.to`, "{from: 80}", "{from: 81}"},
		{port, `var.v.name == null ? true : length(var.v.name) > 1`, "{from: 1}", "{from: 1, name: a}"},
		{"list(" + port + ")", `length([for p in var.v : p if try(p.name == "ssh", false) && p.to != 22]) == 0`,
			"[{from: 1}, {from: 1, to: 22, name: ssh}]", "[{from: 1, name: ssh}]"},
		{"list(list(number))", `alltrue(flatten([for l in var.v : [for n in l : n > 0]]))`, "[[1], []]", "[[1], [2, 0]]"},
	} {
		kind := generate(t, "", validated("v", c.typ, c.condition, "No."))
		checker := newChecker(t, kind)
		assert.Empty(t, kind.LeftToPlan, c.condition)
		assert.Empty(t, check(t, checker, "v: "+c.good), c.condition)
		assert.Equal(t, "spec.v: No.", check(t, checker, "v: "+c.bad), c.condition)
	}
}

func TestConditionsThatAreLeftToThePlan(t *testing.T) {
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, "locals { l%d = concat(local.l%d, local.l%[2]d) }\n", i+1, i)
	}
	for _, c := range []struct{ typ, condition, reason string }{
		{"string", `can(cidrhost(var.v, 0))`, "it calls cidrhost"},
		{"string", `var.v > 3`, "it relies on a conversion between types"},
		{"any", `var.v != ""`, "CEL cannot read a value of the type any, or a tuple"},
		{"set(string)", `length(var.v) <= 2`, "it needs a count that CEL would make differently"},
		{"number", `var.v < 9007199254740993`, "it has a number that is too large or too precise for CEL"},
		{"number", `var.v % 2 == 0`, "it calculates with the variable"},
		{"list(string)", `var.v != []`, "it compares whole collections or objects"},
		{"string", `contains(local.l40, var.v)`, "it is too complex"},
		{"string", `local.loop`, "it is too complex"},
		{"string", `var.v == "a${1e99999999}"`, "it is too complex"},
	} {
		kind := generate(t, "", validated("v", c.typ, c.condition, "No.")+doubling.String()+"locals {\n l0 = [\"a\"]\n loop = local.loop\n}")
		assert.Equal(t, []string{"v (main.tf:4): " + c.reason}, kind.LeftToPlan)
		assert.Empty(t, specOf(kind).Properties["v"].XValidations)
	}
}

func TestMessagesKeepWhatIsKnownOfThem(t *testing.T) {
	for message, want := range map[string]string{
		`"${var.v} is ${md5(var.v)}."`:                   "b is ….",
		`format("%q is not %s, %d%%.", var.v, "a", 100)`: `"b" is not a, 100%.`,
		`md5(var.v)`: "the module's validation at main.tf:4 refuses this value",
	} {
		module := strings.Replace(validated("v", "string", `var.v == "a"`, "MESSAGE"), `"MESSAGE"`, message, 1)
		assert.Equal(t, "spec.v: "+want, check(t, newChecker(t, generate(t, "", module)), "v: b"))
	}
}
