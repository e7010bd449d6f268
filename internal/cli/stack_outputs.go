package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	localstack "github.com/loam-iac/loam/internal/local/stack"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/protocol/work"
	"github.com/loam-iac/loam/internal/stack/plan"
)

func newStackOutputsCommand() *cobra.Command {
	var deployments []string
	var asJSON, showSensitive bool
	cmd := &cobra.Command{
		Use:     "outputs [DIR]",
		Short:   "Print each deployment's outputs, as of its last apply that succeeded",
		Example: "  loam stack outputs --deployment dev --json",
		RunE: func(cmd *cobra.Command, args []string) error {
			stack, _, err := loadStack(cmd, args, false)
			if err != nil {
				return err
			}
			for _, name := range deployments {
				if _, err := stack.Deployment(name); err != nil {
					return err
				}
			}
			all := loamapi.StackOutputs{}
			for _, d := range stack.Deployments {
				if len(deployments) == 0 || slices.Contains(deployments, d.Name) {
					outputs, err := localstack.Outputs(stack, d.Name)
					if err != nil {
						return err
					}
					all[d.Name] = shownOutputs(outputs, showSensitive)
				}
			}
			if asJSON {
				return printJSON(cmd, all)
			}
			for _, name := range slices.Sorted(maps.Keys(all)) {
				if fmt.Fprintf(cmd.OutOrStdout(), "%s:\n", name); len(all[name]) == 0 {
					fmt.Fprintln(cmd.OutOrStdout(), "  no outputs")
				}
				printOutputs(cmd.OutOrStdout(), "  ", all[name])
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&deployments, "deployment", nil, "only these deployments")
	cmd.Flags().BoolVar(&showSensitive, "show-sensitive", false, "print sensitive values too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func shownOutputs(outputs map[string]work.Value, withSensitive bool) map[string]loamapi.Output {
	shown := plan.Shown(outputs)
	for name, output := range shown {
		if output.Sensitive && !withSensitive {
			shown[name] = loamapi.Output{Sensitive: true}
		}
	}
	return shown
}

func printOutputs(out io.Writer, indent string, outputs map[string]loamapi.Output) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value := bytes.NewBufferString("(sensitive)")
		if text := outputs[name].Value; text != nil {
			value.Reset()
			_ = json.Compact(value, text) // It was read as JSON.
		}
		fmt.Fprintf(out, "%s%s = %s\n", indent, name, value)
	}
}
