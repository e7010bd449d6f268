package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// The API server allows an estimated cost of 10 million for a rule, and 100 million for a CRD. The rest is for the spec's own
// rules, and for versions of Kubernetes that estimate a little differently.
const (
	maxRuleCost  = 9_000_000
	maxTotalCost = 85_000_000
)

// oldestCEL has what the oldest supported Kubernetes, 1.31, allows in a new rule.
var oldestCEL = version.MajorMinor(1, 30)

// afford gives an obstacle to each rule that the API server would not take. Where not all fit, the cheapest do.
func afford(spec *props, candidates []*candidate) error {
	// Compiling has a price for each schema, so the rules of variables of one type go together.
	byType := map[string][]*candidate{}
	for _, c := range candidates {
		if c.obstacle == nil {
			key := c.variable.Type.GoString()
			byType[key] = append(byType[key], c)
		}
	}
	for _, alike := range byType {
		if err := estimate(spec.Properties[alike[0].variable.Name], alike); err != nil {
			return fmt.Errorf("compiling the validations of %s: %w", alike[0].variable.Name, err)
		}
	}
	var total uint64
	for _, c := range slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int { return cmp.Compare(a.cost, b.cost) }) {
		switch {
		case c.obstacle != nil:
		case c.cost > maxRuleCost:
			c.obstacle = errors.New("it costs more than the API server allows for a rule")
		case total+c.cost > maxTotalCost:
			c.obstacle = errors.New("with the other rules, it costs more than the API server allows for a kind")
		default:
			total += c.cost
		}
	}
	return nil
}

func estimate(field props, candidates []*candidate) error {
	for _, c := range candidates {
		field.XValidations = append(field.XValidations, c.rule)
	}
	_, structure, err := structureOf(&field)
	if err != nil {
		return err
	}
	results, err := cel.Compile(structure, model.SchemaDeclType(structure, false), celconfig.PerCallLimit,
		environment.MustBaseEnvSet(oldestCEL), cel.NewExpressionsEnvLoader())
	if err != nil {
		return err
	}
	for i, result := range results {
		c := candidates[i]
		if c.cost = result.MaxCost; result.Error != nil {
			c.obstacle = errors.New("the API server cannot compile it")
		}
		if result.MessageExpressionError != nil || result.MessageExpressionMaxCost > maxRuleCost {
			c.rule.MessageExpression = ""
		} else if c.cost <= maxRuleCost {
			c.cost += result.MessageExpressionMaxCost
		}
	}
	return nil
}
