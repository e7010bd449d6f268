package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/api/crds"
)

func newCRDsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crds",
		Short:   "Print the CustomResourceDefinitions that the operator needs",
		Example: "  loam crds | kubectl apply --server-side --force-conflicts -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			documents, err := crds.Documents()
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(bytes.Join(documents, nil))
			return err
		},
	}
}
