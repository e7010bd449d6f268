package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/mattn/go-shellwords"

	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/execution/engine"
)

// variableFlags returns the -var and -var-file flags that the user gives to "plan" alone.
func (r *Run) variableFlags() (flags []string, err error) {
	var words []string
	for _, entry := range r.env {
		if value, is := strings.CutPrefix(entry, "TF_CLI_ARGS_plan="); is {
			if words, err = shellwords.Parse(value); err != nil {
				return nil, fmt.Errorf("environment variable TF_CLI_ARGS_plan: %w", err)
			}
		}
	}
	words = slices.Concat(words, r.spec.Flags["plan"])
	for i := 0; i < len(words); i++ {
		name, _, hasValue := strings.Cut(words[i], "=")
		switch {
		case !slices.Contains([]string{"-var", "--var", "-var-file", "--var-file"}, name):
		case hasValue:
			flags = append(flags, words[i])
		case i+1 < len(words):
			flags = append(flags, name+"="+words[i+1])
			i++
		}
	}
	return flags, nil
}

// comparesVariables gives each engine's first version that reads the variables again when it applies a saved plan,
// and refuses any that differ from the plan's. Before it, the flags that would make them equal are refused.
var comparesVariables = map[string]*version.Version{
	engine.Tofu:      version.Must(version.NewVersion("1.11.0")),
	engine.Terraform: version.Must(version.NewVersion("1.10.0")),
}

// variableFlagsForApply returns those of the plan, if the engine takes them with a saved plan.
func (r *Run) variableFlagsForApply() []string {
	if r.engine.Version.Core().LessThan(comparesVariables[r.engine.Name]) {
		return nil
	}
	return r.manifest.VariableFlags
}

// throughEnvironment gives flags to "apply" without showing them on its command line, which every process can read.
func (r *Run) throughEnvironment(flags []string) []string {
	if len(flags) == 0 {
		return nil
	}
	const name = "TF_CLI_ARGS_apply"
	words := []string{subject.Getenv(r.env, name)}
	for _, flag := range flags {
		words = append(words, "'"+strings.ReplaceAll(flag, "'", `'"'"'`)+"'")
	}
	return []string{name + "=" + strings.Join(words, " ")}
}
