package runner

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// place is a line of a file, which is named from the working directory on.
type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// markRefusal is an error of the engine's that may come from a value's being sensitive.
type markRefusal struct {
	at place
	// ofOutput is whether a root output must be declared sensitive.
	ofOutput bool
}

var (
	errorStart = regexp.MustCompile(`(?m)^(?:Error|Warning): `)
	errorPlace = regexp.MustCompile(`(?m)^  on (.+?) line (\d+)[,:]`)
	// quoted is what any error may show of the configuration and of its values.
	quoted = regexp.MustCompile(`(?m)^ *\d+: .*$|^  (on|with) .*$|has a sensitive value|\(sensitive value\)`)
)

// refusalsIn reads the errors of a command, and counts those that have another cause.
func refusalsIn(output string) (refusals []markRefusal, others int) {
	starts := errorStart.FindAllStringIndex(output, -1)
	for i, start := range starts {
		text := output[start[0]:]
		if i+1 < len(starts) {
			text = output[start[0]:starts[i+1][0]]
		}
		if !strings.HasPrefix(text, "Error: ") {
			continue
		}
		words := strings.ToLower(quoted.ReplaceAllString(text, ""))
		// Older engines give no reason when they refuse a sensitive value in a dynamic block.
		if !strings.Contains(words, "sensitive") && !strings.Contains(words, "invalid dynamic for_each value") {
			others++
			continue
		}
		refusal := markRefusal{ofOutput: strings.HasPrefix(text, "Error: Output refers to sensitive values")}
		if match := errorPlace.FindStringSubmatch(text); match != nil {
			refusal.at.File = match[1]
			refusal.at.Line, _ = strconv.Atoi(match[2])
		}
		refusals = append(refusals, refusal)
	}
	return refusals, others
}

// unmarked are the forms in which arguments take a value that may be sensitive. Each must keep its lines where they are.
// The keys of for_each become part of addresses, but the values that go with them stay secret.
var unmarked = map[string]string{
	"for_each": "{ for loam_key, loam_value in nonsensitive(sensitive(%s)) : loam_key => sensitive(loam_value) }",
	"count":    "nonsensitive(sensitive(%s))",
	"enabled":  "nonsensitive(sensitive(%s))",
	"id":       "nonsensitive(sensitive(%s))",
	"source":   "nonsensitive(sensitive(%s))",
	"version":  "nonsensitive(sensitive(%s))",
}

var errNoArgument = errors.New("no argument there can be given its value unmarked")

// unmark rewrites the argument at a line of a file, and notes in originals what the file was.
func unmark(config *os.Root, name string, line int, originals map[string][]byte) error {
	text, err := config.ReadFile(name)
	if err != nil {
		return err
	}
	if originals[name] == nil {
		originals[name] = text
	}
	file, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if problems.HasErrors() {
		return errNoArgument
	}
	argument := argumentAt(file.Body.(*hclsyntax.Body), line)
	if argument == nil {
		return errNoArgument
	}
	at := argument.Expr.Range()
	rewritten := fmt.Appendf(nil, unmarked[argument.Name], at.SliceBytes(text))
	return config.WriteFile(name, slices.Concat(text[:at.Start.Byte], rewritten, text[at.End.Byte:]), 0o600)
}

func argumentAt(body *hclsyntax.Body, line int) *hclsyntax.Attribute {
	for name, argument := range body.Attributes {
		if unmarked[name] != "" && argument.SrcRange.Start.Line <= line && line <= argument.SrcRange.End.Line {
			return argument
		}
	}
	for _, block := range body.Blocks {
		// A dynamic block tells a list from a map, so its for_each cannot be made the one from the other.
		if argument := argumentAt(block.Body, line); argument != nil && block.Type != "dynamic" {
			return argument
		}
	}
	return nil
}
