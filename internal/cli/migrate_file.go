package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/internal/operator/migrate/convert"
)

// convertFile prints no manifest unless it can print them all.
func (f *migrateV1Flags) convertFile(cmd *cobra.Command) error {
	in, name := cmd.InOrStdin(), "standard input"
	if f.file != "-" {
		opened, err := os.Open(f.file)
		if err != nil {
			return fmt.Errorf("--from-file: %w", err)
		}
		defer opened.Close()
		in, name = opened, f.file
	}
	file, err := convert.Read(in, f.namespace)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var objects []client.Object
	var problems []error
	for _, old := range file.Workspaces {
		result := convert.Convert(old, f.Options.Options, nil)
		if err := result.Validate(cmd.Context()); err != nil {
			problems = append(problems, fmt.Errorf("%s: %s: %w", name, old, err))
		}
		for _, note := range result.Notes {
			cmd.PrintErrf("%s: %s\n", old, note)
		}
		objects = append(objects, result.Objects()...)
	}
	for _, skipped := range file.Skipped {
		cmd.PrintErrf("Left out: %s\n", skipped)
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	cmd.PrintErrf("Each namespace needs the Secret %s, with the API token under the key %s.\n", f.TokenSecret, convert.TokenKey)
	if f.asJSON {
		return printJSON(cmd, struct {
			APIVersion string          `json:"apiVersion"`
			Kind       string          `json:"kind"`
			Items      []client.Object `json:"items"`
		}{"v1", "List", objects})
	}
	var manifests []byte
	for _, obj := range objects {
		text, err := yaml.Marshal(obj)
		if err != nil {
			return err
		}
		manifests = fmt.Appendf(manifests, "---\n%s", text)
	}
	_, err = cmd.OutOrStdout().Write(manifests)
	return err
}
