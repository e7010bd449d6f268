package store

import (
	"fmt"

	"github.com/loam-iac/loam/internal/server/model"
)

// PoolShare is what a project has had of a pool.
type PoolShare struct {
	Organization, ProjectID string
	// Held counts its jobs that agents have now, and LastTurn is the highest Turn of all its jobs.
	Held, LastTurn int64
	// Waits is whether it has a job that no agent has claimed.
	Waits bool
}

// poolShares looks into an index twice for each project, so its cost does not grow with the queue.
const poolShares = `
SELECT organization, id, coalesce(held, 0), coalesce(last_turn, 0), first_queued IS NOT NULL FROM (
	SELECT p.organization, p.id, claimed.held,
		(SELECT max(turn) FROM jobs WHERE pool_id = ? AND project_id = p.id) AS last_turn,
		(SELECT min(queued_at) FROM jobs WHERE status = 'queued' AND agent_id = '' AND pool_id = ? AND project_id = p.id) AS first_queued
	FROM projects p LEFT JOIN (
		SELECT project_id, count(*) AS held FROM jobs
		WHERE status IN ('queued', 'running') AND agent_id > '' AND pool_id || '' = ? GROUP BY project_id
	) claimed ON claimed.project_id = p.id
	WHERE p.organization = coalesce((SELECT organization FROM agent_pools WHERE id = ?), p.organization)
) shares ORDER BY first_queued, id`

// PoolShares returns the share of each project that could use a pool, in the order of their oldest waiting jobs.
// It returns none if no job waits.
func (tx *Tx) PoolShares(poolID string) (shares []PoolShare, err error) {
	waiting, err := Jobs.ids(tx, where("status = ? AND agent_id = '' AND pool_id = ?", model.JobQueued, poolID).upTo(1))
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	// The query's pool_id || '' keeps the database from counting by way of the index that has all of a pool's past jobs.
	statement, args, err := tx.bind(poolShares, []any{poolID, poolID, poolID, poolID})
	if err != nil {
		return nil, err
	}
	rows, err := tx.sql.QueryContext(tx.ctx, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("reading the shares of pool %s: %w", poolID, err)
	}
	defer rows.Close()
	for rows.Next() {
		var share PoolShare
		if err := rows.Scan(&share.Organization, &share.ProjectID, &share.Held, &share.LastTurn, &share.Waits); err != nil {
			return nil, fmt.Errorf("reading a share of pool %s: %w", poolID, err)
		}
		shares = append(shares, share)
	}
	return shares, rows.Err()
}
