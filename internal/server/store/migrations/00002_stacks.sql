-- +goose Up
-- A Stack has a row of its own among the workspaces, whose stack_id is its id, and one more for each
-- component instance. Only plain workspaces share the organization's names.
ALTER TABLE workspaces ADD COLUMN stack_id TEXT REFERENCES workspaces ON DELETE CASCADE;
DROP INDEX workspaces_name;
CREATE UNIQUE INDEX workspaces_name ON workspaces (organization, lower(name)) WHERE stack_id IS NULL;
CREATE UNIQUE INDEX stacks_name ON workspaces (project_id, lower(name)) WHERE stack_id = id;
CREATE INDEX workspaces_stack ON workspaces (stack_id, organization) WHERE stack_id IS NOT NULL;

CREATE TABLE stacks (
  id                      TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
  latest_configuration_id TEXT NOT NULL,
  published               BYTEA NOT NULL,
  version                 BIGINT NOT NULL
);

CREATE TABLE stack_configurations (
  id                   TEXT PRIMARY KEY REFERENCES configuration_versions ON DELETE CASCADE,
  stack_id             TEXT NOT NULL REFERENCES stacks ON DELETE CASCADE,
  destroy_all          BOOLEAN NOT NULL,
  selected_deployments TEXT NOT NULL,
  sequence             BIGINT NOT NULL,
  status               TEXT NOT NULL,
  directory            TEXT NOT NULL,
  components           TEXT NOT NULL,
  upstreams            TEXT NOT NULL,
  diagnostics          BYTEA NOT NULL,
  updated_at           TIMESTAMP NOT NULL
);
CREATE INDEX stack_configurations_stack ON stack_configurations (stack_id, sequence);
CREATE INDEX stack_configurations_status ON stack_configurations (status);

CREATE TABLE deployments (
  id            TEXT PRIMARY KEY,
  stack_id      TEXT NOT NULL REFERENCES stacks ON DELETE CASCADE,
  name          TEXT NOT NULL,
  latest_run_id TEXT NOT NULL,
  outputs       BYTEA NOT NULL,
  UNIQUE (stack_id, name)
);

CREATE TABLE deployment_groups (
  id               TEXT PRIMARY KEY,
  configuration_id TEXT NOT NULL REFERENCES stack_configurations ON DELETE CASCADE,
  name             TEXT NOT NULL,
  created_at       TIMESTAMP NOT NULL,
  UNIQUE (configuration_id, name)
);

CREATE TABLE deployment_runs (
  id               TEXT PRIMARY KEY,
  stack_id         TEXT NOT NULL REFERENCES stacks ON DELETE CASCADE,
  configuration_id TEXT NOT NULL,
  group_id         TEXT NOT NULL REFERENCES deployment_groups ON DELETE CASCADE,
  deployment       TEXT NOT NULL,
  sequence         BIGINT NOT NULL,
  speculative      BOOLEAN NOT NULL,
  status           TEXT NOT NULL,
  progress         BYTEA NOT NULL,
  awaited          TEXT NOT NULL,
  runs_by_address  TEXT NOT NULL,
  approved_by      TEXT NOT NULL,
  cancellation     TEXT NOT NULL,
  wakes            BIGINT NOT NULL,
  handled          BIGINT NOT NULL,
  created_at       TIMESTAMP NOT NULL,
  updated_at       TIMESTAMP NOT NULL
);
CREATE INDEX deployment_runs_status ON deployment_runs (status, stack_id);
CREATE INDEX deployment_runs_stack ON deployment_runs (stack_id);
CREATE INDEX deployment_runs_group ON deployment_runs (group_id);

CREATE TABLE stack_components (
  id         TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
  stack_id   TEXT NOT NULL,
  deployment TEXT NOT NULL,
  address    TEXT NOT NULL,
  memory     BYTEA NOT NULL,
  UNIQUE (stack_id, deployment, address)
);

CREATE TABLE component_runs (
  id                TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  deployment_run_id TEXT NOT NULL REFERENCES deployment_runs ON DELETE CASCADE,
  address           TEXT NOT NULL,
  result            BYTEA NOT NULL,
  created_at        TIMESTAMP NOT NULL
);
CREATE INDEX component_runs_deployment_run ON component_runs (deployment_run_id);

CREATE TABLE signing_keys (
  id         TEXT PRIMARY KEY,
  private    BYTEA NOT NULL,
  created_at TIMESTAMP NOT NULL
);
