package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/hashicorp/go-tfe"
	"github.com/spf13/cobra"
)

func newRegistryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "registry",
		Short:   "Use a server's private module registry",
		Example: "  loam registry publish ./network --org acme --name network --provider aws --version 1.2.0",
	}
	cmd.AddCommand(newPublishCommand(cmd.Example))
	return cmd
}

// publication is one version of a module.
type publication struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	module  tfe.RegistryModuleID
}

func newPublishCommand(example string) *cobra.Command {
	var p publication
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "publish DIR",
		Short: "Publish a directory as a version of a module",
		Long: `Publish a directory as a version of a module, on the server of TFE_ADDRESS and TFE_TOKEN.

State files, terraform.tfvars, *.auto.tfvars, .git, .terraform, .loam and what .terraformignore names
are left out. A version never changes.`,
		Example: example,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			archive, err := packModule(args[0])
			if err != nil {
				return err
			}
			client, err := connect()
			if err != nil {
				return err
			}
			if err := p.publish(cmd.Context(), client, archive); err != nil {
				return explain("organization "+p.module.Organization, err)
			}
			if asJSON {
				return printJSON(cmd, p)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Published. Use it with:\n\n  source  = %q\n  version = %q\n", p.Source, p.Version)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&p.module.Organization, "org", "", "the organization")
	flags.StringVar(&p.module.Name, "name", "", "the module's name")
	flags.StringVar(&p.module.Provider, "provider", "", "the system that it is for, such as aws")
	flags.StringVar(&p.Version, "version", "", "a semantic version, such as 1.2.0")
	flags.BoolVar(&asJSON, "json", false, "print the source and the version as JSON")
	for _, name := range []string{"org", "name", "provider", "version"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

func (p *publication) publish(ctx context.Context, client *tfe.Client, archive io.Reader) error {
	modules, id := client.RegistryModules, p.module
	id.RegistryName, id.Namespace = tfe.PrivateRegistry, id.Organization
	_, err := modules.Read(ctx, id)
	if errors.Is(err, tfe.ErrResourceNotFound) {
		_, err = modules.Create(ctx, id.Organization, tfe.RegistryModuleCreateOptions{
			Name: &id.Name, Provider: &id.Provider, RegistryName: id.RegistryName,
		})
	}
	if err != nil {
		return err
	}
	version, err := modules.CreateVersion(ctx, id, tfe.RegistryModuleCreateVersionOptions{Version: &p.Version})
	if err != nil {
		return err
	}
	address := client.BaseURL()
	p.Source, p.Version = path.Join(address.Host, id.Organization, id.Name, id.Provider), version.Version
	link, _ := version.Links["upload"].(string)
	failure := modules.UploadTarGzip(ctx, link, archive)
	if failure == nil {
		return nil
	}
	// An upload's error has only the status, and would quote the signed link. The reason is kept on the module.
	if module, err := modules.Read(ctx, id); err == nil {
		for _, status := range module.VersionStatuses {
			if status.Version == p.Version && status.Error != "" {
				return errors.New(status.Error)
			}
		}
	}
	return errors.New(strings.ReplaceAll(failure.Error(), link, "the upload's link"))
}
