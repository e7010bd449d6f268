package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/offering/source"
)

func newOfferingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "offering",
		Short:   "Work with Offerings, which serve a module as a Kubernetes kind",
		Example: "  loam offering preview -f offering.yaml\n  loam offering preview -f offering.yaml --module-dir ./postgres",
		Args:    cobra.NoArgs,
		RunE:    showHelp,
	}
	cmd.AddCommand(newPreviewCommand(cmd.Example))
	return cmd
}

func newPreviewCommand(example string) *cobra.Command {
	var file, moduleDir string
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Print an Offering's CRD and an example of its kind, without a cluster",
		Long: `Print an Offering's CRD and an example of its kind, without a cluster.

The validations that only the plan can check are listed on standard error. Git uses your own
credentials, and the registry at TFE_ADDRESS gets TFE_TOKEN. The module is read and never run.`,
		Example: example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			offering, err := readOffering(cmd.InOrStdin(), file)
			if err != nil {
				return err
			}
			files, err := offeredFiles(cmd.Context(), offering, moduleDir)
			if err != nil {
				return err
			}
			kind, err := schema.Generate(offering, files)
			if err != nil {
				return err
			}
			return printKind(cmd, kind)
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "a manifest with one Offering, or - for standard input")
	cmd.Flags().StringVar(&moduleDir, "module-dir", "", "read the module from this directory, and not from the Offering's source")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	return cmd
}

func offeredFiles(ctx context.Context, offering *v1alpha1.Offering, moduleDir string) (map[string][]byte, error) {
	if moduleDir != "" {
		files, err := source.ReadDirectory(moduleDir)
		if err != nil {
			return nil, fmt.Errorf("--module-dir: %w", err)
		}
		return files, nil
	}
	options := source.Options{ServerURL: trimmedEnv("TFE_ADDRESS"), Token: trimmedEnv("TFE_TOKEN")}
	module, err := source.Fetch(ctx, offering.Spec.Module, options)
	if err != nil {
		return nil, fmt.Errorf("spec.module: %w", err)
	}
	return module.Files, nil
}

func printKind(cmd *cobra.Command, kind *schema.Kind) error {
	crd := kind.CRD
	// A CRD's own type would add an empty status.
	manifest, err := yaml.Marshal(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta                            `json:"metadata"`
		Spec     apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}{crd.TypeMeta, crd.ObjectMeta, crd.Spec})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s---\n%s", manifest, schema.Example(kind)); err != nil {
		return err
	}
	for _, left := range kind.LeftToPlan {
		cmd.PrintErrln("Left to the plan:", left)
	}
	return nil
}
