package kubectl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func (p *plugin) discardCommand() *cobra.Command {
	return p.stopCommand(&cobra.Command{
		Use:     "discard KIND/NAME",
		Short:   "Drop a run that waits for approval, for an override or for its turn",
		Example: "  kubectl loam discard module/database",
	}, &decision{
		open:      func(r run) bool { return r.waits() || r.status == "pending" },
		otherwise: "only a run that waits can be discarded, and cancel stops one that works",
	})
}

func (p *plugin) cancelCommand() *cobra.Command {
	return p.stopCommand(&cobra.Command{
		Use:     "cancel KIND/NAME",
		Short:   "Stop a run, and let its engine save its state",
		Example: "  kubectl loam cancel stack/web --deployment production",
	}, &decision{open: func(r run) bool { return r.active }, otherwise: "there is nothing to cancel"})
}

func (p *plugin) stopCommand(cmd *cobra.Command, d *decision) *cobra.Command {
	d.name = func(r run) string { return r.id }
	d.bind(cmd)
	return p.onObject(cmd, &d.selection, func(ctx context.Context, obj *object) error {
		chosen, err := d.choose(obj)
		if err != nil {
			return err
		}
		for _, r := range chosen {
			d.ids = append(d.ids, r.id)
		}
		d.annotations = map[string]*string{v1alpha2.AnnotationCancel: new(strings.Join(d.ids, ","))}
		if err := p.record(ctx, obj, d); err != nil {
			return err
		}
		fmt.Fprintf(p.out, "The operator is asked to stop %s.\n", strings.Join(d.ids, ", "))
		if d.timeout == 0 {
			return nil
		}
		// Somebody may have approved it in the same moment, so only its end will do.
		d.open = func(r run) bool { return r.active }
		if gone, err := p.await(ctx, obj, d); gone || err != nil {
			return err
		}
		for _, r := range slices.Concat(obj.runs(false), obj.runs(true)) {
			if slices.Contains(d.ids, r.id) {
				fmt.Fprintln(p.out, r.title(obj))
			}
		}
		return nil
	})
}
