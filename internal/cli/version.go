package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print loam's version",
		Example: "  loam version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "loam", version.String())
			return err
		},
	}
}
