package kubectl

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
)

const previewUsage = "the plan-only run: an instance's plan of a new version, or a Workspace's last"

func (p *plugin) planCommand() *cobra.Command {
	var choice selection
	cmd := &cobra.Command{
		Use:     "plan KIND/NAME",
		Short:   "Show what the latest run changes, what that costs, what the checks found, and why it failed or waits",
		Example: "  kubectl loam plan module/database\n  kubectl loam plan stack/web --deployment production",
	}
	cmd.Flags().BoolVar(&choice.preview, "preview", false, previewUsage)
	return p.onObject(cmd, &choice, func(ctx context.Context, obj *object) error {
		accounts, err := p.accounts(ctx, obj, choice.from)
		if err != nil {
			return err
		}
		writePlans(p.out, obj, accounts)
		return nil
	})
}

func writePlans(w io.Writer, obj *object, accounts []account) {
	for i, a := range accounts {
		if i > 0 {
			fmt.Fprintln(w)
		}
		a.writePlan(w, obj)
	}
	ready := obj.ready()
	if ready.ObservedGeneration != obj.Generation {
		fmt.Fprintln(w, "\nThe spec has changed since, and the operator has not acted on that yet.")
	} else if ready.Status != "True" && ready.Reason != "" && !repeats(ready.Message, accounts) {
		fmt.Fprintf(w, "\n%s\n", obj.standing())
	}
}

// repeats tells whether a condition is about a run that has been shown.
func repeats(message string, accounts []account) bool {
	for _, a := range accounts {
		if (a.planID != "" && strings.Contains(message, a.planID)) || (a.deployment == "" && strings.Contains(message, a.id)) {
			return true
		}
	}
	return false
}

// writePlan ends with the summary, since that is what stays on the screen.
func (a account) writePlan(w io.Writer, obj *object) {
	fmt.Fprintln(w, a.title(obj))
	for _, key := range []string{v1alpha2.ReportKeyDiff, v1alpha2.ReportKeyChecks} {
		if text := strings.TrimRight(a.texts[key], "\n"); text != "" {
			fmt.Fprintf(w, "\n%s\n", text)
		}
	}
	fmt.Fprintln(w)
	a.writeResources(w)
	if a.texts[v1alpha2.ReportKeyChecks] == "" {
		a.writeFindings(w)
	}
	if cost := a.report.Cost; cost != nil {
		fmt.Fprintf(w, "Cost: %s %s a month, from %s to %s", cost.Delta, cost.Currency, cost.Before, cost.After)
		if cost.Unpriced > 0 {
			fmt.Fprintf(w, "; resources without a fixed price: %d", cost.Unpriced)
		}
		fmt.Fprintln(w, ".")
	}
	for _, reason := range a.reasons {
		fmt.Fprintln(w, reason)
	}
	if given := obj.Status.Approval; given != nil && (given.ID == a.id || strings.HasPrefix(given.ID, a.id+".")) {
		fmt.Fprintln(w, approvalText(given))
	}
	a.writeGaps(w)
}

func (r run) title(obj *object) string {
	name := obj.String()
	if r.deployment != "" {
		name += ", deployment " + r.deployment
	}
	return plaintext.Line(fmt.Sprintf("%s: %s (%s) %s", name, r.handle(), r.purpose, r.state()))
}

func (a account) writeResources(w io.Writer) {
	for _, resource := range a.report.Resources {
		fmt.Fprintf(w, "  %-8s %s\n", plaintext.Line(string(resource.Action)), plaintext.Line(resource.Address))
	}
	switch counts := a.report.Counts; {
	case counts != nil:
		var parts []string
		total := 0
		for _, action := range v1alpha2.Actions() {
			if n := int(*counts.Of(action)); n > 0 {
				parts, total = append(parts, fmt.Sprintf("%d to %s", n, action)), total+n
			}
		}
		if more := total - len(a.report.Resources); more > 0 {
			fmt.Fprintf(w, "  and %d more\n", more)
		}
		if total == 0 {
			parts = []string{"no resource changes"}
		}
		fmt.Fprintf(w, "Plan: %s.\n", strings.Join(parts, ", "))
	case a.changes != nil:
		fmt.Fprintf(w, "Plan: %s.\n", a.changes)
	case a.active:
		fmt.Fprintln(w, "There is no plan yet.")
	default:
		fmt.Fprintln(w, "There is no plan to show.")
	}
}

func (a account) writeFindings(w io.Writer) {
	for _, f := range a.report.Findings {
		weight := "advisory"
		if f.Mandatory {
			weight = "mandatory"
		}
		subject := strings.Join(strings.Fields(strings.Join([]string{f.Severity, f.Check, f.Rule, f.Resource}, " ")), " ")
		fmt.Fprintln(w, plaintext.Line(fmt.Sprintf("Finding (%s): %s: %s", weight, subject, f.Message)))
	}
	if more := int(a.report.FindingCount) - len(a.report.Findings); more > 0 {
		fmt.Fprintf(w, "Findings that are not listed: %d.\n", more)
	}
}

func (a account) writeGaps(w io.Writer) {
	if a.report.Missing != "" {
		fmt.Fprintf(w, "Warning: the report lacks %s\n", a.report.Missing)
	}
	if a.problem != nil {
		fmt.Fprintf(w, "Warning: %v\n", a.problem)
	}
}

func approvalText(given *v1alpha2.Approval) string {
	switch {
	case given.Verified:
		return fmt.Sprintf("%s was approved by %s.", given.ID, plaintext.Line(given.By))
	case given.By != "":
		return fmt.Sprintf("%s was approved in the name of %q, which no admission policy has verified.", given.ID, given.By)
	}
	return given.ID + " was approved without a name."
}
