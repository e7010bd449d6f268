package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/server"
)

func newRestoreCommand() *cobra.Command {
	return databaseCommand(&cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty database, SQLite or PostgreSQL, from a backup",
		Long: `Fill an empty database, SQLite or PostgreSQL, from a backup of either. "-" reads standard input.

It needs the encryption key, in LOAM_ENCRYPTION_KEY or as encryption.key in the data directory. To change
the key as well, give the backup's in LOAM_PREVIOUS_ENCRYPTION_KEY.

The first server to start on it stops the runs that had not ended, since they may have gone on after the backup.`,
		Example: "  LOAM_ENCRYPTION_KEY=$(cat encryption.key) loam restore --database postgres://loam@db/loam loam.backup",
	}, "Restored %d workspaces and %d state versions, as they were at %s.",
		func(cmd *cobra.Command, o server.Options, path string) (server.BackupSummary, error) {
			if path == standardStream {
				return server.Restore(cmd.Context(), o, cmd.InOrStdin())
			}
			file, err := os.Open(path)
			if err != nil {
				return server.BackupSummary{}, err
			}
			defer file.Close()
			return server.Restore(cmd.Context(), o, file)
		})
}
