package kubectl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func (p *plugin) approveCommand() *cobra.Command {
	d := &decision{
		open: func(r run) bool { return r.planID != "" }, name: func(r run) string { return r.planID },
		otherwise: "it does not wait for approval",
	}
	var yes bool
	cmd := &cobra.Command{
		Use:     "approve KIND/NAME",
		Short:   "Show the plan that waits, and approve that very plan in your name",
		Example: "  kubectl loam approve module/database\n  kubectl loam approve module/database --run run-CZcmD7eagjhyX0vN --yes",
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; with --run, this approves only a plan that you have read before")
	d.bind(cmd)
	return p.onObject(cmd, &d.selection, func(ctx context.Context, obj *object) error { return p.approve(ctx, obj, d, yes) })
}

func (p *plugin) approve(ctx context.Context, obj *object, d *decision, yes bool) error {
	caller, err := p.caller(ctx)
	if err != nil {
		return err
	}
	accounts, err := p.accounts(ctx, obj, d.choose)
	if err != nil {
		return err
	}
	writePlans(p.out, obj, accounts)

	for _, a := range accounts {
		if a.approveOn != "" {
			return fmt.Errorf("this is the run of %s, and can only be approved there", a.approveOn)
		}
		d.ids = append(d.ids, a.planID)
	}
	d.annotations = map[string]*string{v1alpha2.AnnotationApprove: new(strings.Join(d.ids, ",")), v1alpha2.AnnotationApprovedBy: &caller}
	if !yes {
		if err := p.rehearse(ctx, obj, d); err != nil {
			return err
		}
		if err := p.confirm(ctx, fmt.Sprintf("Apply %s, as %s?", strings.Join(d.ids, " and "), caller)); err != nil {
			return err
		}
	}
	if err := p.record(ctx, obj, d); err != nil {
		return err
	}
	if d.timeout == 0 {
		fmt.Fprintf(p.out, "The operator is asked to apply %s.\n", strings.Join(d.ids, ", "))
		return nil
	}

	gone, err := p.await(ctx, obj, d)
	switch given := obj.Status.Approval; {
	case err != nil:
		return err
	case gone:
		fmt.Fprintf(p.out, "%s is deleted.\n", obj)
	case given == nil || !slices.Contains(d.ids, given.ID):
		return fmt.Errorf("the plan ceased to wait before the operator passed this approval on. %s", obj.standing())
	default:
		given.ID = strings.Join(d.ids, ", ")
		fmt.Fprintln(p.out, approvalText(given))
	}
	return nil
}
