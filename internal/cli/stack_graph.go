package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/stack/config"
)

func newStackGraphCommand() *cobra.Command {
	var format string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "graph [DIR]",
		Short:   "Print the order of the components; an arrow points to what comes later",
		Example: "  loam stack graph --format dot | dot -Tsvg > stack.svg",
		RunE: func(cmd *cobra.Command, args []string) error {
			draw := map[string]func(io.Writer, []config.Node){"mermaid": drawMermaid, "dot": drawDOT}[strings.ToLower(format)]
			if draw == nil {
				return fmt.Errorf("--format is mermaid or dot, not %q", format)
			}
			stack, _, err := loadStack(cmd, args, false)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, append([]config.Node{}, stack.Graph()...))
			}
			draw(cmd.OutOrStdout(), stack.Graph())
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// An address is made of identifiers, so it needs no escaping in either format.
func labelOf(node config.Node) string {
	if node.Repeated {
		return node.Address + config.Unexpanded
	}
	return node.Address
}

func drawMermaid(out io.Writer, nodes []config.Node) {
	fmt.Fprintln(out, "flowchart TD")
	numbers := map[string]int{}
	for i, node := range nodes {
		numbers[node.Address] = i
		fmt.Fprintf(out, "  n%d[\"%s\"]\n", i, labelOf(node))
		for _, earlier := range node.DependsOn {
			fmt.Fprintf(out, "  n%d --> n%d\n", numbers[earlier], i)
		}
	}
}

func drawDOT(out io.Writer, nodes []config.Node) {
	fmt.Fprintln(out, "digraph stack {")
	for _, node := range nodes {
		fmt.Fprintf(out, "  %q [label=%q];\n", node.Address, labelOf(node))
		for _, earlier := range node.DependsOn {
			fmt.Fprintf(out, "  %q -> %q;\n", earlier, node.Address)
		}
	}
	fmt.Fprintln(out, "}")
}
