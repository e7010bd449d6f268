package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/local/module"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

// moduleRun is a command that plans, and may apply.
type moduleRun struct {
	moduleOptions
	goal                          module.Goal
	autoApprove, detailedExitCode bool
}

func (o *moduleRun) command(name, short, example string) *cobra.Command {
	cmd := o.offerSensitive(o.moduleOptions.command(name, short, example, 0, o.run))
	cmd.Flags().StringArrayVar(&o.goal.Targets, "target", nil, "only this resource or module, and what it needs")
	if !o.goal.Destroy && !o.goal.RefreshOnly {
		cmd.Flags().StringArrayVar(&o.goal.Replace, "replace", nil, "replace this resource")
	}
	if !o.goal.Speculative && !o.goal.RefreshOnly {
		cmd.Flags().BoolVar(&o.autoApprove, "auto-approve", false, "apply the plan without asking")
	}
	return cmd
}

func newModulePlanCommand() *cobra.Command {
	o := &moduleRun{goal: module.Goal{Speculative: true}}
	cmd := o.command("plan", "Show what an apply would change, and run the checks", "plan --detailed-exitcode")
	cmd.Flags().BoolVar(&o.goal.Destroy, "destroy", false, "plan the destruction")
	cmd.Flags().BoolVar(&o.goal.RefreshOnly, "refresh-only", false, "show only what has changed outside of loam")
	cmd.Flags().BoolVar(&o.detailedExitCode, "detailed-exitcode", false, "exit with 2 if there is anything to apply")
	return cmd
}

func newModuleApplyCommand() *cobra.Command {
	return new(moduleRun).command("apply", "Plan, run the checks, and apply that plan", "apply --var region=eu-west-1 --auto-approve")
}

func newModuleDestroyCommand() *cobra.Command {
	return (&moduleRun{goal: module.Goal{Destroy: true}}).command("destroy", "Destroy all that the state holds", "destroy ./network")
}

func newModuleRefreshCommand() *cobra.Command {
	o := &moduleRun{goal: module.Goal{RefreshOnly: true}, autoApprove: true}
	return o.command("refresh", "Bring the state up to date with what exists, and change nothing else", "refresh --json")
}

func newModuleReloadCommand() *cobra.Command {
	o := new(moduleRun)
	o.Reload = new(source.Source)
	cmd := o.command("reload", "Apply a new source, or the same one fetched anew, to the same state",
		"reload --source 'git::https://example.com/net.git?ref=v2'")
	cmd.Flags().StringVar(&o.Reload.Address, "source", "", "the new source: a directory, an archive, or what a module block takes")
	cmd.Flags().StringVar(&o.Reload.Path, "source-path", "", `the root module's new place within the source; "." is its top`)
	cmd.Flags().StringVar(&o.Reload.Version, "source-version", "", "the new version constraint, for a source in a registry")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		// A path on the command line starts from the current directory, and not from DIR.
		if o.Reload.Address != "" && o.Reload.OnDisk(".") != "" {
			o.Reload.Address, err = filepath.Abs(o.Reload.Address)
		}
		return err
	}
	return cmd
}

func (o *moduleRun) run(cmd *cobra.Command, s *module.Session) error {
	o.goal.Described = o.asJSON
	plan, err := s.Plan(cmd.Context(), o.goal)
	if err != nil {
		return err
	}
	if len(plan.Report.Results) > 0 {
		fmt.Fprintln(o.Log)
		_ = plan.Report.WriteText(o.Log) // The exit status says the same.
	}
	var result moduleResult
	if o.asJSON {
		if result.plannedResult, err = o.describePlan(cmd, s, plan); err != nil {
			return err
		}
	}
	switch {
	case plan.Report.Blocked():
		err = checkBlocks
	case !o.goal.Speculative:
		result.Applied, err = o.apply(cmd, s, plan)
	case o.detailedExitCode && plan.HasChanges:
		err = changesPending
	}
	if _, isStatus := errors.AsType[exitStatus](err); err != nil && !isStatus {
		return err
	}
	if o.asJSON {
		return cmp.Or(o.printWithState(cmd, s, result), err)
	}
	if result.Applied != nil && o.showSensitive {
		return o.printOutputs(cmd, s)
	}
	return err
}

func (o *moduleRun) apply(cmd *cobra.Command, s *module.Session, plan *runner.Plan) (*loamapi.Changes, error) {
	if plan.HasChanges && !o.autoApprove {
		fmt.Fprint(o.Log, "\nApply this plan? Only \"yes\" does: ")
		approved, err := readApproval(cmd.Context(), bufio.NewReader(cmd.InOrStdin()))
		if fmt.Fprintln(o.Log); !approved {
			return nil, cmp.Or(err, errors.New("the plan was not approved"))
		}
	}
	changes, err := s.Apply(cmd.Context())
	return &changes, err
}
