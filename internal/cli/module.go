package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/local/module"
)

func newModuleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "module",
		Short: "Run one module with tofu or terraform, without a server",
		Long: `Run one module with tofu or terraform, without a server. DIR is the current directory unless given.

DIR/loam.yaml, if there is one, names the source, the variables and the checks. The state is kept in
DIR/.loam unless a backend is set. The engine works on a copy, so the source's files never change.`,
		Example: "  loam module plan --detailed-exitcode\n  loam module apply ./network --auto-approve --json",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(
		newModuleInitCommand(), newModulePlanCommand(), newModuleCheckCommand(), newModuleApplyCommand(), newModuleRefreshCommand(),
		newModuleReloadCommand(), newModuleDestroyCommand(), newModuleImportCommand(), newModuleStateCommand(), newModuleOutputsCommand(),
	)
	return cmd
}

// moduleOptions are what all of loam module's commands share.
type moduleOptions struct {
	module.Options
	asJSON, showSensitive bool
	// resultOnly keeps standard output for the result, as --json does.
	resultOnly bool
}

// command makes a command whose last argument, after the given number of others, may be DIR.
func (o *moduleOptions) command(use, short, example string, others int, run func(*cobra.Command, *module.Session) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:               use + " [DIR]",
		Short:             short,
		Example:           "  loam module " + example,
		Args:              cobra.RangeArgs(others, others+1),
		ValidArgsFunction: completeDirectory,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			// A reader that has gone, such as a pager, must not end an apply.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			o.Dir, o.Log = append(args, ".")[others], commentary(cmd, o.asJSON || o.resultOnly)
			if o.Host, err = localHost(); err != nil {
				return err
			}
			o.Host.Engines.Installer.Progress = downloadDisplay(cmd.ErrOrStderr())
			session, err := module.Open(cmd.Context(), o.Options)
			if err != nil {
				return err
			}
			err = run(cmd, session)
			// An exit status would hide the other error.
			if closeErr := session.Close(); closeErr != nil {
				return fmt.Errorf("%v", errors.Join(err, closeErr)) //nolint:errorlint // See above.
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.Vars, "var", nil, "NAME=VALUE, for an input variable")
	flags.StringArrayVar(&o.VarFiles, "var-file", nil, "a file of such values, in HCL or JSON; --var wins over it")
	flags.BoolVar(&o.asJSON, "json", false, "print the result as JSON, and all else to standard error")
	return cmd
}

func (o *moduleOptions) offerSensitive(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&o.showSensitive, "show-sensitive", false, "print sensitive values too")
	return cmd
}

func newModuleInitCommand() *cobra.Command {
	var o moduleOptions
	cmd := o.command("init", "Fetch the source, the engine and the providers; the other commands do so as they need to", "init --upgrade", 0,
		func(cmd *cobra.Command, s *module.Session) error {
			if err := s.Init(cmd.Context()); err != nil {
				return err
			}
			if o.asJSON {
				return printJSON(cmd, s.Setup())
			}
			fmt.Fprintln(o.Log, "The module is ready.")
			return nil
		})
	cmd.Flags().BoolVar(&o.Upgrade, "upgrade", false, "fetch the source again, and choose the providers' versions anew")
	cmd.Flags().BoolVar(&o.Reconfigure, "reconfigure", false,
		"go on with the backend that is set, although it lacks the state that was last used")
	return cmd
}

func newModuleImportCommand() *cobra.Command {
	var o moduleOptions
	return o.offerSensitive(o.command("import ADDRESS ID", "Put an existing object into the state, and change nothing else",
		"import aws_instance.web i-0abc123", 2,
		func(cmd *cobra.Command, s *module.Session) error {
			if err := s.Import(cmd.Context(), cmd.Flags().Arg(0), cmd.Flags().Arg(1)); err != nil || !o.asJSON {
				return err
			}
			return o.printWithState(cmd, s, moduleResult{})
		}))
}
