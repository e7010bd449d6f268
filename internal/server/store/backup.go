package store

import (
	"cmp"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// A backup is gzipped JSON, one record to a line: a header, each table with its rows, and an end.
// What the database keeps encrypted stays so. The parts that are in a bucket are rows like those that are not.
type backupRecord struct {
	Header *backupHeader     `json:"header,omitempty"`
	Table  *backupTable      `json:"table,omitempty"`
	Row    []json.RawMessage `json:"row,omitempty"`
	End    bool              `json:"end,omitempty"`
}

const backupFormat = "loam-backup-1"

type backupHeader struct {
	Format        string    `json:"format"`
	SchemaVersion int64     `json:"schemaVersion"`
	WrappedKey    []byte    `json:"wrappedKey"`
	TakenAt       time.Time `json:"takenAt"`
}

type backupTable struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// BackupSummary describes a backup.
type BackupSummary struct {
	TakenAt       time.Time `json:"takenAt"`
	SchemaVersion int64     `json:"schemaVersion"`
	// Rows counts the rows of each table.
	Rows map[string]int `json:"rows"`
}

// Backup writes one moment of a database that servers may be using. It changes nothing, and needs no key.
func Backup(ctx context.Context, options Options, to io.Writer) (summary BackupSummary, err error) {
	s, err := connect(ctx, options)
	if err != nil {
		return summary, err
	}
	defer s.Close()
	zipped, err := gzip.NewWriterLevel(to, gzip.BestSpeed)
	if err != nil {
		return summary, err
	}
	backUp := func() error {
		return s.View(ctx, func(tx *Tx) error {
			tx.ctx = ctx // Unlike other transactions this one is long, and can be interrupted.
			summary, err = tx.dump(json.NewEncoder(zipped))
			return err
		})
	}
	if len(s.buckets) == 0 {
		err = backUp()
	} else {
		_, err = s.during(ctx, backingUp, awaitShared, backUp)
	}
	return summary, cmp.Or(err, zipped.Close())
}

func (tx *Tx) dump(records *json.Encoder) (summary BackupSummary, err error) {
	header := &backupHeader{Format: backupFormat, TakenAt: time.Now().UTC()}
	if err := tx.beginLong(); err != nil {
		return summary, err
	}
	if err := tx.sql.QueryRowxContext(tx.ctx, "SELECT (SELECT max(version_id) FROM schema_versions), wrapped FROM data_keys WHERE id = 1").
		Scan(&header.SchemaVersion, &header.WrappedKey); err != nil {
		return summary, fmt.Errorf("this is not a database that a loam server has used: %w", err)
	}
	tables, err := dataTablesAt(header.SchemaVersion)
	if err != nil {
		return summary, fmt.Errorf("the database cannot be backed up: %w", err)
	}
	summary = BackupSummary{TakenAt: header.TakenAt, SchemaVersion: header.SchemaVersion, Rows: map[string]int{}}
	err = records.Encode(backupRecord{Header: header})
	for _, table := range tables {
		if err == nil {
			summary.Rows[table], err = tx.dumpTable(records, table)
		}
	}
	if err != nil {
		return summary, err
	}
	return summary, records.Encode(backupRecord{End: true})
}

func dataTablesAt(version int64) ([]string, error) {
	tables, err := tablesAt(version)
	return slices.DeleteFunc(tables, func(name string) bool { return name == "data_keys" }), err
}

// beginLong lets the transaction wait for a slow disk or pipe.
func (tx *Tx) beginLong() error {
	if !tx.store.postgres {
		return nil
	}
	return tx.exec("SET LOCAL idle_in_transaction_session_timeout = 0")
}

// dumpedRows narrows or orders some tables.
var dumpedRows = map[string]string{
	// Components refer to their Stack's row.
	"workspaces": " ORDER BY CASE WHEN stack_id <> id THEN 1 ELSE 0 END",
	"contents":   " WHERE " + inUse,
	partsTable:   " WHERE EXISTS (SELECT 1 FROM blobs WHERE blobs.content_id = parts.content_id)",
}

func (tx *Tx) dumpTable(records *json.Encoder, table string) (count int, err error) {
	rows, err := tx.sql.QueryContext(tx.ctx, "SELECT * FROM "+table+dumpedRows[table])
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, cells, err := cellsOf(rows)
	if err != nil {
		return 0, err
	}
	if err := records.Encode(backupRecord{Table: &backupTable{table, columns}}); err != nil {
		return 0, err
	}
	for ; rows.Next(); count++ {
		if err := rows.Scan(cells...); err != nil {
			return 0, err
		}
		if err := records.Encode(map[string][]any{"row": cells}); err != nil {
			return 0, err
		}
	}
	if err := rows.Err(); err != nil || table != partsTable {
		return count, err
	}
	fromBuckets, err := tx.dumpBuckets(records)
	return count + fromBuckets, err
}

func (tx *Tx) dumpBuckets(records *json.Encoder) (count int, err error) {
	for last := ""; ; {
		some, err := contents.all(tx, where("bucket <> '' AND id > ?", last).and(inUse).by("id").upTo(1000))
		if err != nil || len(some) == 0 {
			return count, err
		}
		for _, c := range some {
			if err := tx.dumpParts(records, c); err != nil {
				return count, err
			}
			count += int(c.parts())
			last = c.ID
		}
	}
}

func (tx *Tx) dumpParts(records *json.Encoder, c *content) error {
	from, err := tx.store.shelfOf(c)
	if err != nil {
		return err
	}
	for number := range c.parts() {
		sealed, err := from.get(tx.ctx, c, number)
		if err != nil {
			return err
		}
		if err := records.Encode(map[string][]any{"row": {c.ID, number, sealed}}); err != nil {
			return err
		}
	}
	return nil
}

// cellsOf returns, for each column, a variable that holds its values alike in both databases and in JSON.
func cellsOf(rows *sql.Rows) (columns []string, cells []any, err error) {
	types, err := rows.ColumnTypes()
	for _, column := range types {
		var cell any
		switch name := column.DatabaseTypeName(); {
		case name == "BYTEA":
			cell = new([]byte)
		case name == "TIMESTAMP":
			cell = new(*time.Time)
		case strings.HasPrefix(name, "BOOL"):
			cell = new(*bool)
		case strings.Contains(name, "INT"):
			cell = new(*int64)
		default:
			cell = new(*string)
		}
		columns, cells = append(columns, column.Name()), append(cells, cell)
	}
	return columns, cells, err
}
