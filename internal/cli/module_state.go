package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/local/module"
	"github.com/loam-iac/loam/internal/local/statedir"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func newModuleStateCommand() *cobra.Command {
	o := moduleOptions{resultOnly: true}
	var push string
	var pull, force bool
	cmd := o.offerSensitive(o.command("state", "List the resources in the state, or copy the state out or in",
		"state --json\n  loam module state --push terraform.tfstate", 0,
		func(cmd *cobra.Command, s *module.Session) error {
			switch {
			case force && push == "":
				return errors.New("--force goes with --push")
			case pull:
				state, err := s.State(cmd.Context())
				if err == nil {
					_, err = cmd.OutOrStdout().Write(state)
				}
				return err
			case push != "":
				if err := s.Push(cmd.Context(), push, force); err != nil {
					return err
				}
			}
			if o.asJSON {
				return o.printWithState(cmd, s, moduleResult{})
			}
			resources, err := s.Resources(cmd.Context(), false)
			for _, address := range slices.Sorted(maps.Keys(resources)) {
				fmt.Fprintln(cmd.OutOrStdout(), address)
			}
			return err
		}))
	cmd.Flags().BoolVar(&pull, "pull", false, "print the state file itself, secrets included")
	cmd.Flags().StringVar(&push, "push", "", "first replace the state with this file")
	cmd.Flags().BoolVar(&force, "force", false, "push even an earlier or unrelated state")
	cmd.MarkFlagsMutuallyExclusive("pull", "push")
	return cmd
}

func newModuleOutputsCommand() *cobra.Command {
	o := moduleOptions{resultOnly: true}
	cmd := o.offerSensitive(o.command("outputs", "Print the outputs in the state", "outputs --json --show-sensitive", 0, o.printOutputs))
	locking := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := locking(cmd, args)
		// Reading need not wait for an apply to end.
		if errors.Is(err, statedir.ErrLocked) {
			if state := module.Peek(o.Dir); state != nil {
				return o.printOutputsIn(cmd, state)
			}
		}
		return err
	}
	return cmd
}

func (o *moduleOptions) printOutputs(cmd *cobra.Command, s *module.Session) error {
	state, err := s.State(cmd.Context())
	if err != nil {
		return err
	}
	return o.printOutputsIn(cmd, state)
}

func (o *moduleOptions) printOutputsIn(cmd *cobra.Command, state []byte) error {
	outputs, err := module.OutputsIn(state, o.showSensitive)
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(cmd, struct {
			Outputs map[string]module.Output `json:"outputs"`
		}{outputs})
	}
	shown := map[string]loamapi.Output{}
	for name, output := range outputs {
		shown[name] = loamapi.Output{Value: output.Value}
	}
	printOutputs(cmd.OutOrStdout(), "", shown)
	return nil
}
