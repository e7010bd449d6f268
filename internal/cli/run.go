package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/go-tfe"
	"github.com/spf13/cobra"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "List, follow, approve and stop runs",
		Long:    "List, follow, approve and stop runs, on the server at TFE_ADDRESS, with the token in TFE_TOKEN.",
		Example: "  loam run list --workspace web\n  loam run logs run-CZcmD7eagjhyX0vN\n  loam run approve run-CZcmD7eagjhyX0vN",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(
		newRunListCommand(),
		newRunLogsCommand(),
		newRunAction("approve", "Apply a run's plan", func(ctx context.Context, client *tfe.Client, id string, comment *string) error {
			return client.Runs.Apply(ctx, id, tfe.RunApplyOptions{Comment: comment})
		}),
		newRunAction("discard", "Drop a run that waits for its turn or for approval",
			func(ctx context.Context, client *tfe.Client, id string, comment *string) error {
				return client.Runs.Discard(ctx, id, tfe.RunDiscardOptions{Comment: comment})
			}),
		newRunCancelCommand(),
		newRunChecksCommand(),
		newRunAction("override", "Let a run go on that an overridable policy set blocks", overrideRun),
	)
	return cmd
}

// onRun is the body of a command whose argument is a run.
func onRun(do func(cmd *cobra.Command, client *tfe.Client, id string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		return do(cmd, client, strings.TrimSpace(args[0]))
	}
}

func newRunCancelCommand() *cobra.Command {
	var force bool
	cmd := newRunAction("cancel", "Stop a run, and let its engine save its state",
		func(ctx context.Context, client *tfe.Client, id string, comment *string) error {
			if force {
				return client.Runs.ForceCancel(ctx, id, tfe.RunForceCancelOptions{Comment: comment})
			}
			return client.Runs.Cancel(ctx, id, tfe.RunCancelOptions{Comment: comment})
		})
	cmd.Flags().BoolVar(&force, "force", false, "kill the engine of a run that was canceled and has not stopped; state may be lost")
	return cmd
}

func newRunAction(name, short string, act func(ctx context.Context, client *tfe.Client, id string, comment *string) error) *cobra.Command {
	var comment string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     name + " RUN",
		Short:   short,
		Example: "  loam run " + name + ` run-CZcmD7eagjhyX0vN --comment "As agreed"`,
		Args:    cobra.ExactArgs(1),
		RunE: onRun(func(cmd *cobra.Command, client *tfe.Client, id string) error {
			if err := act(cmd.Context(), client, id, &comment); err != nil {
				return explain("run "+id, err)
			}
			run, err := readListedRun(cmd.Context(), client, id)
			switch {
			case err != nil:
				return explain("run "+id, err)
			case asJSON:
				return printJSON(cmd, summarize(run))
			case run.Actions != nil && run.Actions.IsForceCancelable:
				fmt.Fprintf(cmd.OutOrStdout(), "%s stops when its engine has saved its state.\n", id)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "%s is %s.\n", id, run.Status)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&comment, "comment", "", "a remark to keep with the run")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run as JSON")
	return cmd
}
