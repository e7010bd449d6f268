package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/hashicorp/go-tfe"
	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

type runListOptions struct {
	organization, workspace, status string
	limit                           int
	asJSON                          bool
}

func newRunListCommand() *cobra.Command {
	var o runListOptions
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List runs, newest first",
		Example: "  loam run list --status planned",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runs, err := o.list(cmd.Context())
			switch {
			case err != nil:
				return err
			case o.asJSON:
				return printJSON(cmd, runs)
			}
			return printRuns(cmd.OutOrStdout(), runs)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.organization, "org", "", "the organization; needed when the token has several")
	flags.StringVar(&o.workspace, "workspace", "", "only the runs of the workspace with this name")
	flags.StringVar(&o.status, "status", "", "only the runs with one of these statuses, such as planned,errored")
	flags.IntVar(&o.limit, "limit", 20, "the most runs to list")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func (o runListOptions) list(ctx context.Context) ([]runSummary, error) {
	if o.limit < 1 {
		return nil, errors.New("--limit must be at least 1")
	}
	client, err := connect()
	if err != nil {
		return nil, err
	}
	if o.organization == "" {
		if o.organization, err = soleOrganization(ctx, client); err != nil {
			return nil, err
		}
	}
	if o.workspace != "" {
		if _, err := client.Workspaces.Read(ctx, o.organization, o.workspace); err != nil {
			return nil, explain(fmt.Sprintf("workspace %q of organization %q", o.workspace, o.organization), err)
		}
	}
	options := &tfe.RunListForOrganizationOptions{WorkspaceNames: o.workspace, Status: o.status, Include: runSummaryIncludes}
	runs := []runSummary{}
	for options.PageSize, options.PageNumber = min(o.limit, 100), 1; options.PageNumber > 0 && len(runs) < o.limit; {
		var page struct {
			*tfe.PaginationNextPrev
			Items []*listedRun
		}
		err := tfeclient.Do(ctx, client, http.MethodGet, "organizations/"+url.PathEscape(o.organization)+"/runs", options, &page)
		if err != nil {
			return nil, explain(fmt.Sprintf("organization %q", o.organization), err)
		}
		for _, run := range page.Items {
			runs = append(runs, summarize(run))
		}
		options.PageNumber = page.NextPage
	}
	return runs[:min(len(runs), o.limit)], nil
}

func soleOrganization(ctx context.Context, client *tfe.Client) (string, error) {
	organizations, err := tfeclient.All(func(page tfe.ListOptions) (*tfe.OrganizationList, error) {
		return client.Organizations.List(ctx, &tfe.OrganizationListOptions{ListOptions: page})
	})
	if err != nil {
		return "", explain("the list of organizations", err)
	}
	names := make([]string, len(organizations))
	for i, o := range organizations {
		names[i] = o.Name
	}
	if len(names) != 1 {
		return "", fmt.Errorf("name the organization with --org; the token has %q", names)
	}
	return names[0], nil
}

var runSummaryIncludes = []tfe.RunIncludeOpt{tfe.RunWorkspace, tfe.RunPlan}

type runSummary struct {
	ID        string        `json:"id"`
	Workspace string        `json:"workspace"`
	Status    tfe.RunStatus `json:"status"`
	// Confirmable is whether the run waits for approval.
	Confirmable bool `json:"confirmable"`
	// Plan is absent until the plan has finished.
	Plan      *loamapi.Changes `json:"plan,omitempty"`
	Message   string           `json:"message"`
	CreatedAt time.Time        `json:"createdAt"`
}

// listedRun stands in for go-tfe's run, whose plan has no moves and forgets.
type listedRun struct {
	ID        string          `jsonapi:"primary,runs"`
	Status    tfe.RunStatus   `jsonapi:"attr,status"`
	Actions   *tfe.RunActions `jsonapi:"attr,actions"`
	Message   string          `jsonapi:"attr,message"`
	CreatedAt time.Time       `jsonapi:"attr,created-at,iso8601"`
	Workspace *tfe.Workspace  `jsonapi:"relation,workspace"`
	Plan      *tfeclient.Plan `jsonapi:"relation,plan"`
}

func readListedRun(ctx context.Context, client *tfe.Client, id string) (*listedRun, error) {
	run := &listedRun{}
	return run, tfeclient.Do(ctx, client, http.MethodGet, "runs/"+url.PathEscape(id), &tfe.RunReadOptions{Include: runSummaryIncludes}, run)
}

func summarize(run *listedRun) runSummary {
	summary := runSummary{
		ID: run.ID, Status: run.Status, Confirmable: run.Actions != nil && run.Actions.IsConfirmable, Message: run.Message,
		CreatedAt: run.CreatedAt,
	}
	if run.Workspace != nil {
		summary.Workspace = run.Workspace.Name
	}
	if plan := run.Plan; plan != nil && plan.Status == tfe.PlanFinished {
		summary.Plan = new(plan.Changes())
	}
	return summary
}

func printRuns(out io.Writer, runs []runSummary) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tWORKSPACE\tSTATUS\tPLAN\tCREATED\tMESSAGE")
	for _, run := range runs {
		status, plan := string(run.Status), "-"
		if run.Confirmable {
			status += " (needs approval)"
		} else if run.Status == tfe.RunPostPlanAwaitingDecision {
			status += " (needs an override)"
		}
		if run.Plan != nil {
			plan = run.Plan.Brief()
		}
		// A message is anyone's text, and must not steer the terminal.
		message := strings.Join(strings.FieldsFunc(run.Message, unicode.IsControl), " ")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%.60s\n",
			run.ID, run.Workspace, status, plan, run.CreatedAt.Local().Format(time.DateTime), message)
	}
	return table.Flush()
}
