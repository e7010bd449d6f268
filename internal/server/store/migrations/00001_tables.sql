-- One schema serves SQLite and PostgreSQL. Times are UTC, and the year 1 means never.
-- Every BYTEA column is encrypted.

-- +goose Up
CREATE TABLE data_keys (
  id      INTEGER PRIMARY KEY,
  wrapped BYTEA NOT NULL
);

CREATE TABLE organizations (
  name               TEXT PRIMARY KEY,
  email              TEXT NOT NULL,
  default_project_id TEXT NOT NULL,
  agent_limit        INTEGER NOT NULL,
  created_at         TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX organizations_name ON organizations (lower(name));

CREATE TABLE users (
  id       TEXT PRIMARY KEY,
  username TEXT NOT NULL,
  email    TEXT NOT NULL
);
CREATE UNIQUE INDEX users_email ON users (lower(email));

CREATE TABLE memberships (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  user_id      TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
  created_at   TIMESTAMP NOT NULL,
  UNIQUE (organization, user_id)
);

CREATE TABLE teams (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  visibility   TEXT NOT NULL,
  access       TEXT NOT NULL
);
CREATE UNIQUE INDEX teams_name ON teams (organization, lower(name));

CREATE TABLE projects (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  description  TEXT NOT NULL,
  created_at   TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX projects_name ON projects (organization, lower(name));

CREATE TABLE agent_pools (
  id                  TEXT PRIMARY KEY,
  organization        TEXT REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name                TEXT NOT NULL,
  organization_scoped BOOLEAN NOT NULL,
  created_at          TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX agent_pools_name ON agent_pools (organization, lower(name));

CREATE TABLE agents (
  id           TEXT PRIMARY KEY,
  pool_id      TEXT NOT NULL REFERENCES agent_pools ON DELETE CASCADE,
  name         TEXT NOT NULL,
  version      TEXT NOT NULL,
  address      TEXT NOT NULL,
  status       TEXT NOT NULL,
  last_ping_at TIMESTAMP NOT NULL
);
CREATE INDEX agents_pool ON agents (pool_id, status);

CREATE TABLE ssh_keys (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  value        BYTEA NOT NULL
);
CREATE UNIQUE INDEX ssh_keys_name ON ssh_keys (organization, lower(name));

CREATE TABLE connections (
  id           TEXT PRIMARY KEY,
  token_id     TEXT NOT NULL UNIQUE,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  provider     TEXT NOT NULL,
  base_url     TEXT NOT NULL,
  api_root     TEXT NOT NULL,
  token        BYTEA NOT NULL,
  created_at   TIMESTAMP NOT NULL
);

CREATE TABLE workspaces (
  id                       TEXT PRIMARY KEY,
  organization             TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  project_id               TEXT NOT NULL REFERENCES projects DEFERRABLE INITIALLY DEFERRED,
  name                     TEXT NOT NULL,
  description              TEXT NOT NULL,
  allow_destroy_plan       BOOLEAN NOT NULL,
  auto_apply               BOOLEAN NOT NULL,
  auto_apply_run_trigger   BOOLEAN NOT NULL,
  execution_mode           TEXT NOT NULL,
  agent_pool_id            TEXT REFERENCES agent_pools DEFERRABLE INITIALLY DEFERRED,
  engine_version           TEXT NOT NULL,
  working_directory        TEXT NOT NULL,
  global_remote_state      BOOLEAN NOT NULL,
  project_remote_state     BOOLEAN NOT NULL,
  source_name              TEXT NOT NULL,
  source_url               TEXT NOT NULL,
  repository               TEXT NOT NULL,
  file_triggers_enabled    BOOLEAN NOT NULL,
  trigger_patterns         TEXT NOT NULL,
  trigger_prefixes         TEXT NOT NULL,
  speculative_enabled      BOOLEAN NOT NULL,
  queue_all_runs           BOOLEAN NOT NULL,
  ssh_key_id               TEXT REFERENCES ssh_keys ON DELETE SET NULL,
  locked_by                TEXT NOT NULL,
  lock_reason              TEXT NOT NULL,
  current_run_id           TEXT NOT NULL,
  current_state_id         TEXT NOT NULL,
  current_configuration_id TEXT NOT NULL,
  resource_count           INTEGER NOT NULL,
  sequence                 BIGINT NOT NULL,
  created_at               TIMESTAMP NOT NULL,
  updated_at               TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX workspaces_name ON workspaces (organization, lower(name));
CREATE INDEX workspaces_project ON workspaces (project_id);
CREATE INDEX workspaces_pool ON workspaces (agent_pool_id);

CREATE TABLE watches (
  id            TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
  "commit"      TEXT NOT NULL,
  pull_requests TEXT NOT NULL,
  problem       TEXT NOT NULL
);

CREATE TABLE grants (
  id           TEXT PRIMARY KEY,
  team_id      TEXT NOT NULL REFERENCES teams ON DELETE CASCADE,
  project_id   TEXT REFERENCES projects ON DELETE CASCADE,
  workspace_id TEXT REFERENCES workspaces ON DELETE CASCADE,
  access       TEXT NOT NULL,
  project      TEXT NOT NULL,
  workspace    TEXT NOT NULL,
  UNIQUE (project_id, team_id),
  UNIQUE (workspace_id, team_id)
);
CREATE INDEX grants_team ON grants (team_id);

CREATE TABLE variable_sets (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  project_id   TEXT REFERENCES projects ON DELETE CASCADE,
  name         TEXT NOT NULL,
  description  TEXT NOT NULL,
  global       BOOLEAN NOT NULL,
  priority     BOOLEAN NOT NULL,
  created_at   TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX variable_sets_name ON variable_sets (organization, lower(name));

CREATE TABLE variables (
  id           TEXT PRIMARY KEY,
  workspace_id TEXT REFERENCES workspaces ON DELETE CASCADE,
  set_id       TEXT REFERENCES variable_sets ON DELETE CASCADE,
  "key"        TEXT NOT NULL,
  value        BYTEA NOT NULL,
  description  TEXT NOT NULL,
  category     TEXT NOT NULL,
  hcl          BOOLEAN NOT NULL,
  sensitive    BOOLEAN NOT NULL,
  version_id   TEXT NOT NULL,
  UNIQUE (workspace_id, category, "key"),
  UNIQUE (set_id, category, "key")
);

-- A blob without a workspace is still being uploaded.
CREATE TABLE blobs (
  id           TEXT PRIMARY KEY,
  workspace_id TEXT REFERENCES workspaces ON DELETE CASCADE,
  size         BIGINT NOT NULL,
  created_at   TIMESTAMP NOT NULL
);
CREATE INDEX blobs_workspace ON blobs (workspace_id);

CREATE TABLE chunks (
  blob_id TEXT NOT NULL REFERENCES blobs ON DELETE CASCADE,
  start   BIGINT NOT NULL,
  data    BYTEA NOT NULL,
  PRIMARY KEY (blob_id, start)
);

CREATE TABLE configuration_versions (
  id              TEXT PRIMARY KEY,
  workspace_id    TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  auto_queue_runs BOOLEAN NOT NULL,
  speculative     BOOLEAN NOT NULL,
  provisional     BOOLEAN NOT NULL,
  status          TEXT NOT NULL,
  error           TEXT NOT NULL,
  blob_id         TEXT NOT NULL,
  "commit"        TEXT NOT NULL,
  created_by      TEXT NOT NULL,
  may_apply       BOOLEAN NOT NULL,
  created_at      TIMESTAMP NOT NULL
);
CREATE INDEX configuration_versions_workspace ON configuration_versions (workspace_id, created_at);

CREATE TABLE runs (
  id                  TEXT PRIMARY KEY,
  organization        TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  workspace_id        TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  sequence            BIGINT NOT NULL,
  configuration_id    TEXT NOT NULL,
  message             TEXT NOT NULL,
  is_destroy          BOOLEAN NOT NULL,
  plan_only           BOOLEAN NOT NULL,
  refresh             BOOLEAN NOT NULL,
  refresh_only        BOOLEAN NOT NULL,
  save_plan           BOOLEAN NOT NULL,
  allow_empty_apply   BOOLEAN NOT NULL,
  auto_apply          BOOLEAN NOT NULL,
  engine_version      TEXT NOT NULL,
  target_addrs        TEXT NOT NULL,
  replace_addrs       TEXT NOT NULL,
  variables           BYTEA NOT NULL,
  working_directory   TEXT NOT NULL,
  source              TEXT NOT NULL,
  created_by          TEXT NOT NULL,
  confirmed_by        TEXT NOT NULL,
  status              TEXT NOT NULL,
  reached             TEXT NOT NULL,
  cancel_requested_at TIMESTAMP NOT NULL,
  force_canceled_at   TIMESTAMP NOT NULL,
  error               BYTEA NOT NULL,
  plan_id             TEXT NOT NULL,
  apply_id            TEXT NOT NULL,
  has_changes         BOOLEAN NOT NULL,
  plan_blob_id        TEXT NOT NULL,
  plan_json_blob_id   TEXT NOT NULL,
  base_state_id       TEXT NOT NULL,
  head_state_id       TEXT NOT NULL,
  created_at          TIMESTAMP NOT NULL,
  UNIQUE (workspace_id, sequence)
);
CREATE INDEX runs_workspace_status ON runs (workspace_id, status);
CREATE INDEX runs_organization ON runs (organization, created_at, id);
CREATE INDEX runs_organization_status ON runs (organization, status);

CREATE TABLE run_inputs (
  id        TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  variables BYTEA NOT NULL
);

CREATE TABLE comments (
  id         TEXT PRIMARY KEY,
  run_id     TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  body       TEXT NOT NULL,
  created_by TEXT NOT NULL,
  created_at TIMESTAMP NOT NULL
);
CREATE INDEX comments_run ON comments (run_id);

CREATE TABLE jobs (
  id            TEXT PRIMARY KEY,
  run_id        TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  phase         TEXT NOT NULL,
  status        TEXT NOT NULL,
  pool_id       TEXT NOT NULL,
  fence         BIGINT NOT NULL,
  agent_id      TEXT NOT NULL,
  lease_ends_at TIMESTAMP NOT NULL,
  attempts      INTEGER NOT NULL,
  log_start     BIGINT NOT NULL,
  additions     INTEGER NOT NULL,
  updates       INTEGER NOT NULL,
  destructions  INTEGER NOT NULL,
  imports       INTEGER NOT NULL,
  queued_at     TIMESTAMP NOT NULL,
  started_at    TIMESTAMP NOT NULL,
  ended_at      TIMESTAMP NOT NULL
);
CREATE INDEX jobs_run ON jobs (run_id);
CREATE INDEX jobs_queue ON jobs (status, agent_id, pool_id, queued_at, id);

CREATE TABLE creations (
  run_id    TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  address   TEXT NOT NULL,
  remote_id BYTEA NOT NULL,
  completed BOOLEAN NOT NULL,
  failed    BOOLEAN NOT NULL,
  PRIMARY KEY (run_id, address)
);

CREATE TABLE state_versions (
  id             TEXT PRIMARY KEY,
  workspace_id   TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  sequence       BIGINT NOT NULL,
  run_id         TEXT NOT NULL,
  status         TEXT NOT NULL,
  serial         BIGINT NOT NULL,
  lineage        TEXT NOT NULL,
  md5            TEXT NOT NULL,
  force          BOOLEAN NOT NULL,
  size           BIGINT NOT NULL,
  format_version INTEGER NOT NULL,
  engine_version TEXT NOT NULL,
  resource_count INTEGER NOT NULL,
  opaque         BOOLEAN NOT NULL,
  blob_id        TEXT NOT NULL,
  json_blob_id   TEXT NOT NULL,
  created_by     TEXT NOT NULL,
  created_at     TIMESTAMP NOT NULL,
  UNIQUE (workspace_id, sequence)
);
CREATE INDEX state_versions_run ON state_versions (run_id);

CREATE TABLE outputs (
  id        TEXT PRIMARY KEY,
  state_id  TEXT NOT NULL REFERENCES state_versions ON DELETE CASCADE,
  name      TEXT NOT NULL,
  sensitive BOOLEAN NOT NULL,
  type      BYTEA NOT NULL,
  value     BYTEA NOT NULL
);
CREATE INDEX outputs_state ON outputs (state_id);

CREATE TABLE run_triggers (
  id           TEXT PRIMARY KEY,
  workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  source_id    TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  created_at   TIMESTAMP NOT NULL,
  UNIQUE (workspace_id, source_id)
);
CREATE INDEX run_triggers_source ON run_triggers (source_id);

CREATE TABLE notifications (
  id              TEXT PRIMARY KEY,
  workspace_id    TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  name            TEXT NOT NULL,
  enabled         BOOLEAN NOT NULL,
  destination     TEXT NOT NULL,
  url             BYTEA NOT NULL,
  token           BYTEA NOT NULL,
  triggers        TEXT NOT NULL,
  email_addresses TEXT NOT NULL,
  last_delivery   BYTEA NOT NULL,
  created_at      TIMESTAMP NOT NULL,
  updated_at      TIMESTAMP NOT NULL
);
CREATE INDEX notifications_workspace ON notifications (workspace_id);

CREATE TABLE run_tasks (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  description  TEXT NOT NULL,
  url          BYTEA NOT NULL,
  category     TEXT NOT NULL,
  hmac_key     BYTEA NOT NULL,
  enabled      BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX run_tasks_name ON run_tasks (organization, lower(name));

CREATE TABLE workspace_tasks (
  id           TEXT PRIMARY KEY,
  workspace_id TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  task_id      TEXT NOT NULL REFERENCES run_tasks ON DELETE CASCADE,
  enforcement  TEXT NOT NULL,
  stages       TEXT NOT NULL,
  UNIQUE (workspace_id, task_id)
);

CREATE TABLE task_stages (
  id         TEXT PRIMARY KEY,
  run_id     TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  stage      TEXT NOT NULL,
  status     TEXT NOT NULL,
  created_at TIMESTAMP NOT NULL,
  updated_at TIMESTAMP NOT NULL
);
CREATE INDEX task_stages_run ON task_stages (run_id);

CREATE TABLE task_results (
  id                TEXT PRIMARY KEY,
  stage_id          TEXT NOT NULL REFERENCES task_stages ON DELETE CASCADE,
  task_id           TEXT NOT NULL,
  task_name         TEXT NOT NULL,
  workspace_task_id TEXT NOT NULL,
  enforcement       TEXT NOT NULL,
  status            TEXT NOT NULL,
  message           TEXT NOT NULL,
  url               TEXT NOT NULL,
  created_at        TIMESTAMP NOT NULL,
  updated_at        TIMESTAMP NOT NULL
);
CREATE INDEX task_results_stage ON task_results (stage_id);
CREATE INDEX task_results_status ON task_results (status);

CREATE TABLE tokens (
  id             TEXT PRIMARY KEY,
  hash           TEXT NOT NULL UNIQUE,
  kind           TEXT NOT NULL,
  description    TEXT NOT NULL,
  user_id        TEXT REFERENCES users ON DELETE CASCADE,
  team_id        TEXT REFERENCES teams ON DELETE CASCADE,
  pool_id        TEXT REFERENCES agent_pools ON DELETE CASCADE,
  task_result_id TEXT REFERENCES task_results ON DELETE CASCADE,
  job_id         TEXT REFERENCES jobs ON DELETE CASCADE,
  fence          BIGINT NOT NULL,
  created_at     TIMESTAMP NOT NULL,
  last_used_at   TIMESTAMP NOT NULL,
  expires_at     TIMESTAMP NOT NULL
);
CREATE INDEX tokens_team ON tokens (team_id);
CREATE INDEX tokens_pool ON tokens (pool_id);
CREATE INDEX tokens_task_result ON tokens (task_result_id);
CREATE INDEX tokens_job ON tokens (job_id);

-- Links, all of one shape.
CREATE TABLE workspace_tags (
  owner  TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  target TEXT NOT NULL,
  PRIMARY KEY (owner, target)
);
CREATE INDEX workspace_tags_target ON workspace_tags (target);

CREATE TABLE state_consumers (
  owner  TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX state_consumers_target ON state_consumers (target);

CREATE TABLE set_workspaces (
  owner  TEXT NOT NULL REFERENCES variable_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX set_workspaces_target ON set_workspaces (target);

CREATE TABLE set_projects (
  owner  TEXT NOT NULL REFERENCES variable_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX set_projects_target ON set_projects (target);

CREATE TABLE pool_workspaces (
  owner  TEXT NOT NULL REFERENCES agent_pools ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX pool_workspaces_target ON pool_workspaces (target);

CREATE TABLE pool_projects (
  owner  TEXT NOT NULL REFERENCES agent_pools ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX pool_projects_target ON pool_projects (target);

CREATE TABLE pool_exclusions (
  owner  TEXT NOT NULL REFERENCES agent_pools ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX pool_exclusions_target ON pool_exclusions (target);

CREATE TABLE notification_members (
  owner  TEXT NOT NULL REFERENCES notifications ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES memberships ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX notification_members_target ON notification_members (target);
