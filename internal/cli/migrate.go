package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/operator/migrate"
)

// migrateFlags are those that every move has.
type migrateFlags struct {
	clusterFlags
	autoApprove, asJSON bool
}

type migrateV1Flags struct {
	*migrateFlags
	migrate.Options
	file, namespace string
	rollback        bool
}

func newMigrateCommand() *cobra.Command {
	f := &migrateV1Flags{migrateFlags: &migrateFlags{}}
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Move a cluster from the v1 operator to loam",
		Long: `Move a cluster from the v1 operator (app.terraform.io/v1alpha1) to loam.

It shows what it would do to each object, and does it once you confirm. It can be stopped at any
point and run again. It ends with a speculative plan of each workspace, and exits with 2 if one is not empty.`,
		Example: "  loam migrate\n  loam migrate --from-file workspaces.yaml > converted.yaml\n  loam migrate --rollback",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("from-file") {
				return f.convertFile(cmd)
			}
			if f.namespace != "" {
				return errors.New("--namespace goes with --from-file: a cluster has one CRD, so all of its namespaces move together")
			}
			config, err := f.cluster()
			if err != nil {
				return err
			}
			f.Address, f.Progress = cmp.Or(f.Address, trimmedEnv("TFE_ADDRESS")), commentary(cmd, f.asJSON)
			if f.rollback {
				return f.rollBack(cmd, config)
			}
			return f.migrate(cmd, config)
		},
	}
	shared := cmd.PersistentFlags()
	f.addTo(shared)
	shared.BoolVar(&f.autoApprove, "auto-approve", false, "carry it out without asking")
	shared.BoolVar(&f.asJSON, "json", false, "print the result as JSON, and all else to standard error")
	flags := cmd.Flags()
	flags.StringVar(&f.file, "from-file", "",
		"convert the manifests in this `file` (- is standard input; 16 MiB at most), print them, and touch no cluster")
	flags.StringVar(&f.namespace, "namespace", "", "with --from-file, the `namespace` of the objects that name none")
	flags.BoolVar(&f.rollback, "rollback", false, "restore the backup")
	flags.StringVar(&f.Backup, "backup", "loam-migrate-backup.yaml", "`file` of the backup")
	flags.StringVar(&f.Address, "address", "",
		"`URL` of the server that v1 uses (default: TFE_ADDRESS, or else the only host in its credentials)")
	flags.StringVar(&f.V1Namespace, "v1-namespace", "",
		"`namespace` of v1's Secrets (default: each object's own, or else the only one that has them)")
	flags.StringVar(&f.CredentialsSecret, "credentials-secret", "terraformrc", "`name` of v1's Secret with the key credentials")
	flags.StringVar(&f.VariablesSecret, "variables-secret", "workspacesecrets", "`name` of the Secret that v1 mounts at secretsMountPath")
	flags.StringVar(&f.TokenSecret, "token-secret", "tfc-operator", "`name` of the Secret that gets the token, in each namespace")
	flags.DurationVar(&f.PlanTimeout, "plan-timeout", 30*time.Minute, "longest wait for the closing plans")
	cmd.MarkFlagsMutuallyExclusive("from-file", "rollback")
	cmd.AddCommand(newMigrateHCPCommand(f.migrateFlags))
	return cmd
}

// approved takes no answer for no, so that the command without a terminal is a preview.
func (f *migrateFlags) approved(cmd *cobra.Command) bool {
	out := commentary(cmd, f.asJSON)
	fmt.Fprintln(out)
	if f.autoApprove {
		return true
	}
	fmt.Fprint(out, `Carry this out? Only "yes" does: `)
	if yes, _ := readApproval(cmd.Context(), bufio.NewReader(cmd.InOrStdin())); yes {
		fmt.Fprintln(out)
		return true
	}
	fmt.Fprintln(out, "\nNothing was changed. --auto-approve carries it out without asking.")
	return false
}

// conclude prints the result under --json, whether or not the command failed.
func (f *migrateFlags) conclude(cmd *cobra.Command, result any, err error) error {
	if f.asJSON {
		return cmp.Or(printJSON(cmd, result), err)
	}
	return err
}

func printList(out io.Writer, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n%s:\n  %s\n", title, strings.Join(items, "\n  "))
	}
}
