package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/operator/migrate/hcp"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

type migrateHCPFlags struct {
	*migrateFlags
	hcp.Options
	noCluster bool
}

func newMigrateHCPCommand(shared *migrateFlags) *cobra.Command {
	f := &migrateHCPFlags{migrateFlags: shared}
	cmd := &cobra.Command{
		Use:   "hcp",
		Short: "Copy an organization from HCP Terraform, or any TFE API, into loam's server",
		Long: `Copy an organization's projects, workspaces, variables, variable sets and state history into loam's
server, and rebind the cluster's objects to the copies. It only reads the source, and can be run again.

Environment:
  TFE_SOURCE_TOKEN  an owner's token at the source
  TFE_ADDRESS       loam's server
  TFE_TOKEN         its administrator's token, or an owner's if the organization exists there`,
		Example: "  loam migrate hcp --from https://app.terraform.io --org acme",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.SourceAddress, "from", "", "`URL` of the server to copy from")
	flags.StringVar(&f.Organization, "org", "", "`name` of the organization, which it keeps")
	flags.BoolVar(&f.noCluster, "no-cluster", false, "copy, and rebind no cluster's objects")
	return cmd
}

// dial never falls back on a default address, which would send the token to another service.
func dial(ctx context.Context, setting, address, tokenVariable string) (*tfeclient.Client, error) {
	if !strings.HasPrefix(address, "https://") {
		return nil, fmt.Errorf("%s must be a URL that starts with https://", setting)
	}
	token := trimmedEnv(tokenVariable)
	if token == "" {
		return nil, fmt.Errorf("no token for %s: set %s", address, tokenVariable)
	}
	pool, err := tfeclient.NewPool(tfeclient.Options{Address: address})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	client, err := pool.Get(ctx, token)
	if err != nil {
		return nil, fmt.Errorf("%s, with %s: %w", setting, tokenVariable, err)
	}
	return client, nil
}

func (f *migrateHCPFlags) run(cmd *cobra.Command) (err error) {
	ctx, out := cmd.Context(), commentary(cmd, f.asJSON)
	if f.Progress = out; f.Organization == "" {
		return errors.New("no organization: give --org")
	}
	if !f.noCluster {
		if f.Cluster, err = f.cluster(); err != nil {
			return fmt.Errorf("%w; --no-cluster copies without one", err)
		}
	}
	if f.Source, err = dial(ctx, "--from", f.SourceAddress, "TFE_SOURCE_TOKEN"); err != nil {
		return err
	}
	if f.Destination, err = dial(ctx, "TFE_ADDRESS", trimmedEnv("TFE_ADDRESS"), "TFE_TOKEN"); err != nil {
		return err
	}
	c, err := hcp.Prepare(ctx, f.Options)
	if err != nil {
		return err
	}
	f.printCopy(out, c)
	told := len(c.NotCopied)
	if len(c.Problems) == 0 && !f.approved(cmd) {
		return f.conclude(cmd, c, nil)
	}
	if err = c.Run(ctx); err == nil {
		printList(out, "Not copied either", c.NotCopied[told:])
		printSensitive(out, c)
		printList(out, "Locked until those values are set and this command has run again", c.Locked)
		fmt.Fprintln(out, "\nThe organization is copied. The source is as it was: see that nothing runs there any more.")
		if resume := c.ResumeCommand(); resume != "" {
			printList(out, "The objects are paused. Point the operator at loam's server, and put a token of that server into the Secrets",
				c.TokenSecrets)
			printList(out, "Then resume the objects", []string{resume})
		}
	}
	return f.conclude(cmd, c, err)
}

func (f *migrateHCPFlags) printCopy(out io.Writer, c *hcp.Copy) {
	fmt.Fprintf(out, "Organization %q goes from %s to %s.\n", f.Organization, f.SourceAddress, trimmedEnv("TFE_ADDRESS"))
	for _, group := range []struct {
		title string
		items []*hcp.Item
	}{{"Projects", c.Projects}, {"Agent pools", c.AgentPools}, {"Variable sets", c.VariableSets}, {"Workspaces", c.Workspaces}} {
		var lines []string
		for _, item := range group.items {
			line := item.Name
			if item.Variables > 0 {
				line += fmt.Sprintf("; variables: %d", item.Variables)
			}
			if item.StateVersions > 0 {
				line += fmt.Sprintf("; state versions: %d", item.StateVersions)
			}
			if item.ID != "" {
				line += "; already there as " + item.ID
			}
			lines = append(lines, line)
		}
		printList(out, group.title, lines)
	}
	if f.Cluster != nil {
		printList(out, "Objects to pause and rebind in the cluster at "+f.Cluster.Host, c.Objects)
	}
	printSensitive(out, c)
	printList(out, "Not copied", c.NotCopied)
	printList(out, "Problems", c.Problems)
}

func printSensitive(out io.Writer, c *hcp.Copy) {
	var lines []string
	for _, s := range c.Sensitive {
		lines = append(lines, s.String())
	}
	printList(out, "Sensitive values, which cannot be read and must be set again", lines)
}
