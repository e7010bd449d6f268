package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/loam-iac/loam/internal/format/hclvalue"
)

type variable struct {
	Name        string         `hcl:"name,label"`
	Type        *hcl.Attribute `hcl:"type,optional"`
	Default     *hcl.Attribute `hcl:"default,optional"`
	Description string         `hcl:"description,optional"`
	Sensitive   bool           `hcl:"sensitive,optional"`
	Ephemeral   bool           `hcl:"ephemeral,optional"`
	Nullable    *bool          `hcl:"nullable,optional"`
	Validations []check        `hcl:"validation,block"`
	At          hcl.Range      `hcl:",def_range"`

	constraint constraint
	fallback   cty.Value
}

// check is a condition with the words for when it does not hold, under either of their names.
type check struct {
	Condition    hcl.Expression `hcl:"condition"`
	Reason       *hcl.Attribute `hcl:"reason,optional"`
	ErrorMessage *hcl.Attribute `hcl:"error_message,optional"`
}

// holds gives the reason when the condition is false. A condition that is unknown does not hold, and has none.
func (c check) holds(s scope) (bool, string) {
	given, _ := s.eval(c.Condition).UnmarkDeep()
	condition, err := convert.Convert(given, cty.Bool)
	switch {
	case err != nil || condition.IsNull():
		s.fail(problem(c.Condition.Range().Ptr(), "Invalid condition", "A condition is true or false."))
		return false, ""
	case !condition.IsKnown() || condition.True():
		return condition.IsKnown(), ""
	}
	words := s.evalOr(cmp.Or(c.Reason, c.ErrorMessage), cty.DynamicVal)
	if bare, _ := words.UnmarkDeep(); !isSecret(words) && bare.IsKnown() && !bare.IsNull() &&
		bare.Type() == cty.String && bare.AsString() != "" {
		return false, bare.AsString()
	}
	at := c.Condition.Range()
	return false, fmt.Sprintf("The condition in %s, line %d, is false.", at.Filename, at.Start.Line)
}

// constraint is a declared type, with the defaults of its optional attributes.
type constraint struct {
	kind     cty.Type
	defaults *typeexpr.Defaults
}

func (c *constraint) read(declared *hcl.Attribute) (diags hcl.Diagnostics) {
	if c.kind = cty.DynamicPseudoType; declared != nil {
		c.kind, c.defaults, diags = typeexpr.TypeConstraintWithDefaults(declared.Expr)
	}
	return diags
}

func (c constraint) convert(value cty.Value) (cty.Value, error) {
	if c.defaults != nil && !value.IsNull() {
		value = c.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, c.kind)
	if err != nil && hasSecretKeys(value) {
		return converted, fmt.Errorf("%s is required, and what does not fit is not shown, as it is secret", typeexpr.TypeString(c.kind))
	}
	return converted, err
}

func (v *variable) prepare(functions map[string]function.Function) hcl.Diagnostics {
	diags := v.constraint.read(v.Type)
	if v.Type == nil {
		diags = append(diags, problem(&v.At, "Variable without a type", "Every variable of a Stack declares its type."))
	}
	if v.Default == nil {
		return diags
	}
	value := scope{functions: functions, diags: &diags}.eval(v.Default.Expr)
	var err error
	if v.fallback, err = v.constraint.convert(value); err != nil {
		v.fallback = cty.DynamicVal
		diags = append(diags, problem(&v.Default.Range, "Invalid default", "The default of %s does not fit its type: %v.", v.Name, err))
	}
	return diags
}

// bind gives the variables their values, from inputs written at a place.
func (c *components) bind(s scope, inputs map[string]cty.Value, at *hcl.Range) {
	var declared []string
	for _, v := range c.Variables {
		declared = append(declared, v.Name)
		s.values["var."+v.Name] = v.bind(s, inputs, at)
	}
	for name := range inputs {
		if !slices.Contains(declared, name) {
			*s.diags = append(*s.diags,
				warning(at, "Input without a variable", "%s is not used, as no variable has that name. %s", name, choices(declared)))
		}
	}
	for _, v := range c.Variables {
		for _, validation := range v.Validations {
			if _, reason := validation.holds(s); reason != "" {
				s.values["var."+v.Name] = s.fail(problem(at, "Invalid value for a variable", "%s: %s", v.Name, reason))
			}
		}
	}
}

func (v *variable) bind(s scope, inputs map[string]cty.Value, at *hcl.Range) cty.Value {
	value, given := inputs[v.Name]
	refusesNull := v.Nullable != nil && !*v.Nullable
	switch missing := !given || (refusesNull && value.IsNull()); {
	case missing && v.Default == nil:
		return s.fail(problem(at, "Missing input", "Variable %s has no default, and needs a value that is not null.", v.Name))
	case missing:
		value = v.fallback
	case Has(value, Ephemeral) && !v.Ephemeral:
		return s.fail(problem(at, "Ephemeral value for an ordinary variable",
			"The value of %s must not be kept, so declare the variable with ephemeral = true. "+
				"store.varset.NAME.stable.KEY gives a value that may be kept.", v.Name))
	}
	value, err := v.constraint.convert(value)
	if err != nil {
		return s.fail(problem(at, "Invalid value for a variable", "%s: %v.", v.Name, err))
	}
	return withSecrecy(value, v.Sensitive, v.Ephemeral)
}

func withSecrecy(value cty.Value, sensitive, ephemeral bool) cty.Value {
	if sensitive {
		value = value.Mark(Sensitive)
	}
	if ephemeral {
		value = value.Mark(Ephemeral)
	}
	return value
}

// ParseInput reads the value of a variable as it is typed on a command line: a string as it is, and any
// other type as an expression. Its errors do not quote the value.
func (s *Stack) ParseInput(name, text string) (cty.Value, error) {
	v, err := s.variable(name)
	if err != nil || v.constraint.kind.IsPrimitiveType() {
		return cty.StringVal(text), err
	}
	if value, err := hclvalue.ParseConstant(text); err == nil {
		return value, nil
	}
	if v.constraint.kind == cty.DynamicPseudoType {
		return cty.StringVal(text), nil
	}
	return cty.NilVal, fmt.Errorf(`variable %s is a %s, so its value must be a constant such as ["a"] or {k = "v"}`,
		name, v.constraint.kind.FriendlyName())
}

// ParseInputFile reads a file of assignments, in HCL or JSON.
func (s *Stack) ParseInputFile(files fs.FS, name string) (map[string]cty.Value, error) {
	return parseValues(files, name, func(key string) error {
		_, err := s.variable(key)
		return err
	})
}

func parseValues(files fs.FS, name string, known func(string) error) (map[string]cty.Value, error) {
	file, diags := parseFile(files, name, name)
	var assignments hcl.Attributes
	if !diags.HasErrors() {
		assignments, diags = file.Body.JustAttributes()
	}
	values := map[string]cty.Value{}
	for key, assignment := range assignments {
		var more hcl.Diagnostics
		values[key], more = assignment.Expr.Value(nil)
		if err := known(key); err != nil {
			more = append(more, problem(&assignment.NameRange, "Unknown variable", "%v", err))
		}
		diags = append(diags, more...)
	}
	if diags.HasErrors() {
		// Without the lines of the file, which may hold secrets.
		return nil, errors.Join(diags.Errs()...)
	}
	return values, nil
}

func (s *Stack) variable(name string) (*variable, error) {
	var declared []string
	for _, v := range s.root.Variables {
		if v.Name == name {
			return v, nil
		}
		declared = append(declared, v.Name)
	}
	return nil, fmt.Errorf("the Stack has no variable %q. %s", name, choices(declared))
}
