package server

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/loam-iac/loam/internal/server/store"
)

// BackupSummary describes a backup.
type BackupSummary = store.BackupSummary

// Backup writes the database that the options name, which servers may be using.
func Backup(ctx context.Context, options Options, to io.Writer) (BackupSummary, error) {
	database := options.store()
	if _, err := os.Stat(database.SQLitePath); err != nil && options.Database == "" {
		return BackupSummary{}, fmt.Errorf("%s is not a server's data directory: %w", options.DataDir, err)
	}
	if err := options.checkDatabase(); err != nil {
		return BackupSummary{}, err
	}
	return store.Backup(ctx, database, to)
}

// Restore fills the empty database that the options name.
func Restore(ctx context.Context, options Options, from io.Reader) (BackupSummary, error) {
	if err := options.checkDatabase(); err != nil {
		return BackupSummary{}, err
	}
	if options.DataDir != "" {
		unlock, err := lockDataDir(options.DataDir)
		if err != nil {
			return BackupSummary{}, err
		}
		defer unlock() //nolint:errcheck // The lock ends with the process.
	}
	return store.Restore(ctx, options.store(), from)
}
