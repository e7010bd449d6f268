-- +goose Up
-- One of the five references is set, so that a claim goes with its object.
CREATE TABLE claims (
  id              TEXT PRIMARY KEY,
  object_id       TEXT NOT NULL,
  role            TEXT NOT NULL,
  holder          TEXT NOT NULL,
  workspace_id    TEXT REFERENCES workspaces ON DELETE CASCADE,
  project_id      TEXT REFERENCES projects ON DELETE CASCADE,
  pool_id         TEXT REFERENCES agent_pools ON DELETE CASCADE,
  variable_set_id TEXT REFERENCES variable_sets ON DELETE CASCADE,
  policy_set_id   TEXT REFERENCES policy_sets ON DELETE CASCADE,
  UNIQUE (object_id, role)
);
CREATE INDEX claims_workspace ON claims (workspace_id);
CREATE INDEX claims_project ON claims (project_id);
CREATE INDEX claims_pool ON claims (pool_id);
CREATE INDEX claims_variable_set ON claims (variable_set_id);
CREATE INDEX claims_policy_set ON claims (policy_set_id);
