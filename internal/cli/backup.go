package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/server"
)

// addStoreFlags adds those that say where a server's data is, and returns their variables. A restore reads nothing there.
func addStoreFlags(cmd *cobra.Command, o *server.Options) flagVariables {
	flags := cmd.Flags()
	flags.StringVar(&o.Database, "database", "", "postgres://user:password@host/database, in place of SQLite")
	flags.StringVar(&o.BlobStore, "blob-store", "",
		"s3://BUCKET/PREFIX?endpoint=URL&region=REGION, for states, plans, archives and old logs, in place of the database")
	variables := flagVariables{"database": "LOAM_DATABASE", "blob-store": "LOAM_BLOB_STORE"}
	if cmd.Name() != "restore" {
		flags.StringVar(&o.PreviousBlobStore, "previous-blob-store", "", "a bucket that those are leaving, for --blob-store or the database")
		variables["previous-blob-store"] = "LOAM_PREVIOUS_BLOB_STORE"
	}
	return variables
}

// databaseCommand is a command on a server's database and one file.
func databaseCommand(
	cmd *cobra.Command, done string, use func(cmd *cobra.Command, o server.Options, file string) (server.BackupSummary, error),
) *cobra.Command {
	var o server.Options
	var asJSON bool
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.DataDir == "" && o.Database == "" {
			return errors.New("name the database with --data-dir or --database")
		}
		o.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		readKeys(&o)
		summary, err := use(cmd, o, args[0])
		switch {
		case err != nil:
			return err
		case asJSON && args[0] != standardStream:
			return printJSON(cmd, summary)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), done+"\n", summary.Rows["workspaces"], summary.Rows["state_versions"],
			summary.TakenAt.Format(time.RFC3339))
		return nil
	}
	cmd.Flags().StringVar(&o.DataDir, "data-dir", "", "the server's data directory")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the counts of rows as JSON, unless FILE is -")
	addStoreFlags(cmd, &o).bind(cmd)
	return cmd
}

// standardStream is the file name of standard input or output.
const standardStream = "-"

func newBackupCommand() *cobra.Command {
	return databaseCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write one moment of a server's database to a file, while it serves",
		Long: `Write one moment of a server's database to a file, or with "-" to standard output. The server goes on serving.

State and secrets stay encrypted, and the encryption key is not in the file: keep a copy of it apart.`,
		Example: "  loam backup --data-dir /var/lib/loam loam.backup",
	}, "Backed up %d workspaces and %d state versions, as they were at %s.", backUp)
}

// backUp replaces the file only with a whole backup.
func backUp(cmd *cobra.Command, o server.Options, path string) (server.BackupSummary, error) {
	if path == standardStream {
		return server.Backup(cmd.Context(), o, cmd.OutOrStdout())
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return server.BackupSummary{}, err
	}
	defer file.Cleanup() //nolint:errcheck // It fails only where an error is already on its way.
	summary, err := server.Backup(cmd.Context(), o, file)
	if err != nil {
		return summary, err
	}
	return summary, file.CloseAtomicallyReplace()
}
