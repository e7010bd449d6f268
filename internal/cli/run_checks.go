package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/protocol/check"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

func newRunChecksCommand() *cobra.Command {
	var asJSON, asSARIF bool
	cmd := &cobra.Command{
		Use:     "checks RUN",
		Short:   "Print what a run's policy sets found; exit with 3 if they block it",
		Example: "  loam run checks run-CZcmD7eagjhyX0vN --sarif > checks.sarif",
		Args:    cobra.ExactArgs(1),
		RunE: onRun(func(cmd *cobra.Command, client *tfe.Client, id string) error {
			checks, err := readChecks(cmd.Context(), client, id)
			switch {
			case err != nil:
				return explain("run "+id, err)
			case checks.Status == loamapi.ChecksPending || checks.Status == loamapi.ChecksUnreachable:
				return fmt.Errorf("run %s has no finished plan, so its checks have not run", id)
			case asJSON:
				err = printJSON(cmd, checks)
			case asSARIF:
				err = check.Report{Results: checks.Results}.WriteSARIF(cmd.OutOrStdout())
			default:
				err = check.Report{Results: checks.Results}.WriteText(cmd.OutOrStdout())
			}
			if err != nil {
				return err
			}
			return tellOfChecks(cmd, id, checks)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&asSARIF, "sarif", false, "print SARIF")
	cmd.MarkFlagsMutuallyExclusive("json", "sarif")
	return cmd
}

func readChecks(ctx context.Context, client *tfe.Client, id string) (checks loamapi.RunChecks, err error) {
	_, path, _ := strings.Cut(loamapi.RouteRunChecks, " ")
	address := client.BaseURL()
	req, err := client.NewRequest("GET",
		address.JoinPath("../..", loamapi.Prefix, strings.Replace(path, "{run}", url.PathEscape(id), 1)).String(), nil)
	if err != nil {
		return checks, err
	}
	err = req.DoJSON(ctx, &checks)
	return checks, err
}

// tellOfChecks says how the run stands with its checks, and returns checkBlocks if they block it.
func tellOfChecks(cmd *cobra.Command, id string, checks loamapi.RunChecks) error {
	if o := checks.Override; o != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "\nOverridden by %s at %s: %q\n", o.By, o.At.Local().Format(time.DateTime), o.Comment)
	}
	if checks.Blocked == "" {
		return nil
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "\nThe run is blocked by %s\n", checks.Blocked)
	if checks.AwaitsOverride {
		fmt.Fprintf(cmd.ErrOrStderr(), "It waits for an override: loam run override %s --comment REASON\n", id)
	}
	return checkBlocks
}

func overrideRun(ctx context.Context, client *tfe.Client, id string, comment *string) error {
	stages, err := client.TaskStages.List(ctx, id, nil)
	if err != nil {
		return err
	}
	waiting := slices.IndexFunc(stages.Items, func(stage *tfe.TaskStage) bool { return stage.Status == tfe.TaskStageAwaitingOverride })
	if waiting < 0 {
		return fmt.Errorf("run %s does not wait for an override", id)
	}
	_, err = client.TaskStages.Override(ctx, stages.Items[waiting].ID, tfe.TaskStageOverrideOptions{Comment: comment})
	if errors.Is(err, tfe.ErrResourceNotFound) {
		return errors.New("the token may not override checks; its team needs manage-policy-overrides")
	}
	return err
}
