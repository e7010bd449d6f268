-- +goose Up
ALTER TABLE agent_pools ADD COLUMN reserved BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE workspaces ADD COLUMN locked_as_owner BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE workspaces SET locked_as_owner = TRUE WHERE locked_by = 'user-administrator';

ALTER TABLE organizations ADD COLUMN plan_timeout TEXT NOT NULL DEFAULT '';
ALTER TABLE organizations ADD COLUMN apply_timeout TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN timeout_reason TEXT NOT NULL DEFAULT '';

ALTER TABLE jobs ADD COLUMN project_id TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN turn BIGINT NOT NULL DEFAULT 0;
UPDATE jobs SET project_id = (SELECT project_id FROM workspaces WHERE id = (SELECT workspace_id FROM runs WHERE runs.id = jobs.run_id))
  WHERE status IN ('queued', 'running');
DROP INDEX jobs_queue;
CREATE INDEX jobs_queue ON jobs (status, agent_id, pool_id, project_id, queued_at, id);
CREATE INDEX jobs_turn ON jobs (pool_id, project_id, turn);
