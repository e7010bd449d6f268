package hclvalue

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

var formatWidth = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)

// growthOf bounds the result of the few functions for which that can be far larger than their arguments.
func growthOf(name string, args []cty.Value) int {
	text := func(i int) string {
		if bare, _ := args[i].Unmark(); bare.IsKnown() && !bare.IsNull() && bare.Type() == cty.String {
			return bare.AsString()
		}
		return ""
	}
	size := func(values ...cty.Value) float64 {
		var scratch Budget
		scratch.spend(values...)
		return float64(scratch.spent)
	}
	var units float64
	switch name {
	case "setproduct":
		units = 1
		for _, arg := range args {
			units *= size(arg)
		}
	case "replace":
		units = float64(len(text(0))+1) * float64(len(text(2))) / bytesPerUnit
	case "split":
		units = float64(strings.Count(text(1), text(0)))
	case "regexall":
		units = float64(len(text(1))) / 2
	case "csvdecode":
		units = float64(strings.Count(text(0), ",") + strings.Count(text(0), "\n"))
	case "jsondecode":
		if units = float64(strings.Count(text(0), ",") + strings.Count(text(0), "[") +
			strings.Count(text(0), "{")); tooDeepInJSON([]byte(text(0))) >= 0 {
			units = maxUnits
		}
	case "yamldecode":
		units = float64(unitsOfYAML(text(0)))
	case "join":
		units = size(args[1:]...) * float64(len(text(0))) / bytesPerUnit
	case "indent":
		if spaces, _ := args[0].Unmark(); spaces.IsKnown() && !spaces.IsNull() {
			width, _ := spaces.AsBigFloat().Float64()
			units = width * float64(strings.Count(text(1), "\n")+1) / bytesPerUnit
		}
	case "format", "formatlist":
		units = float64(len(text(0))) / bytesPerUnit
		for _, verb := range formatWidth.FindAllStringSubmatch(text(0), -1) {
			width, _ := strconv.ParseFloat(verb[1], 64) // Without digits it is 0.
			precision, _ := strconv.ParseFloat(verb[2], 64)
			units += (width + precision) / bytesPerUnit
		}
		units = (units + float64(strings.Count(text(0), "%"))) * size(args[1:]...)
	}
	return int(min(max(units, 0), maxUnits))
}

// unitsOfYAML is the size of a document with its aliases expanded. One that nests too deeply costs all there is.
func unitsOfYAML(text string) (units int) {
	if checkBytes([]byte(text), "") != nil {
		return maxUnits
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		// The decoder that words the error has no bound on the depth, and may get further.
		return 10 * len(text)
	}
	var add func(node *yaml.Node, depth int)
	add = func(node *yaml.Node, depth int) {
		if units += 1 + len(node.Value)/bytesPerUnit; depth > maxNesting {
			units += maxUnits
		}
		if node.Alias != nil && units < maxUnits {
			add(node.Alias, depth+1)
		}
		for i := 0; i < len(node.Content) && units < maxUnits; i++ {
			add(node.Content[i], depth+1)
		}
	}
	add(&document, 0)
	return units
}
