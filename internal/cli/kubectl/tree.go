package kubectl

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/internal/format/plaintext"
)

func (p *plugin) treeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tree [KIND/NAME]",
		Short: "Show which objects of a namespace take the outputs of which, with their runs",
		Long: "Show which objects of a namespace take the outputs of which, with their runs.\n" +
			"With an object, show only what feeds it and what it feeds.",
		Example: "  kubectl loam tree --namespace web\n  kubectl loam tree module/network",
		Args:    cobra.MaximumNArgs(2),
		RunE: p.connected(func(ctx context.Context, args []string) error {
			all, err := p.listAll(ctx)
			if err != nil {
				return err
			}
			nodes := link(all)
			if len(args) > 0 {
				obj, err := p.find(ctx, args)
				if err != nil {
					return err
				}
				nodes = lineage(nodes, obj)
			}
			if len(nodes) == 0 {
				fmt.Fprintf(p.notes, "Namespace %s has no object with runs.\n", p.namespace)
				return nil
			}
			return writeTree(p.out, nodes)
		}),
	}
}

// listAll makes do without the kinds that the caller may not list, unless those are all.
func (p *plugin) listAll(ctx context.Context) (all []*object, err error) {
	var refused []string
	for _, k := range p.kinds {
		list, err := p.objectsOf(k).List(ctx, metav1.ListOptions{})
		if apierrors.IsForbidden(err) && len(refused)+1 < len(p.kinds) {
			refused = append(refused, k.fullName())
			continue
		}
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			obj, err := decode(k, &list.Items[i])
			if err != nil {
				return nil, err
			}
			all = append(all, obj)
		}
	}
	if len(refused) > 0 {
		fmt.Fprintf(p.notes, "Left out, as you may not list them: %s\n", strings.Join(refused, ", "))
	}
	return all, nil
}

// treeWriter draws each object's branches once, however many objects feed it.
type treeWriter struct {
	table *tabwriter.Writer
	drawn map[*node]bool
}

func writeTree(w io.Writer, nodes []*node) error {
	// The table writes in pieces that may part a character.
	var text strings.Builder
	t := treeWriter{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), map[*node]bool{}}
	t.row("NAME", "READY", "REASON", "RUN", "STATUS", "PLAN")
	for _, n := range nodes {
		if len(n.parents) == 0 {
			t.draw(n, "", "")
		}
	}
	// Objects that feed each other in a ring have no root.
	for _, n := range nodes {
		if !t.drawn[n] {
			t.draw(n, "", "")
		}
	}
	if err := t.table.Flush(); err != nil {
		return err
	}
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func (t treeWriter) row(cells ...string) {
	const columns = 6
	padded := make([]string, columns)
	for i, cell := range cells {
		padded[i] = plaintext.Line(cell)
	}
	fmt.Fprintln(t.table, strings.Join(padded, "\t"))
}

func (t treeWriter) draw(n *node, branch, indent string) {
	if t.drawn[n] {
		t.row(branch + n.String() + " (see above)")
		return
	}
	t.drawn[n] = true
	cells := []string{branch + n.String(), string(n.ready().Status), n.ready().Reason}
	runs := n.runs(false)
	if len(runs) == 1 && runs[0].deployment == "" {
		cells, runs = append(cells, runs[0].cells()...), nil
	}
	t.row(cells...)

	runs = append(runs, n.runs(true)...)
	left := len(runs) + len(n.children)
	next := func() (branch, below string) {
		if left--; left == 0 {
			return indent + "└─ ", indent + "   "
		}
		return indent + "├─ ", indent + "│  "
	}
	for _, r := range runs {
		name, _ := next()
		if r.deployment != "" {
			name += "deployment " + r.deployment
		} else {
			name += "preview"
		}
		t.row(slices.Concat([]string{name, "", ""}, r.cells())...)
	}
	for _, child := range n.children {
		branch, below := next()
		t.draw(child, branch, below)
	}
}

func (r run) cells() []string {
	cells := []string{r.handle(), r.state()}
	if r.changes != nil {
		cells = append(cells, r.changes.Brief())
	}
	return cells
}
