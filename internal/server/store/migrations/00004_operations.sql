-- +goose Up
CREATE UNIQUE INDEX users_username ON users (lower(username));
CREATE INDEX memberships_user ON memberships (user_id);

CREATE TABLE team_members (
  owner  TEXT NOT NULL REFERENCES teams ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES memberships ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX team_members_target ON team_members (target);
ALTER TABLE teams ADD COLUMN sso_group TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN members_manage_tokens BOOLEAN NOT NULL DEFAULT FALSE;

ALTER TABLE tokens ADD COLUMN organization TEXT REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE;
CREATE INDEX tokens_organization ON tokens (organization);
CREATE INDEX tokens_user ON tokens (user_id);

-- An event without an organization concerns the server, or an organization that is gone.
CREATE TABLE audit_events (
  id            TEXT PRIMARY KEY,
  organization  TEXT REFERENCES organizations ON UPDATE CASCADE ON DELETE SET NULL,
  actor_id      TEXT NOT NULL,
  actor_name    TEXT NOT NULL,
  token_id      TEXT NOT NULL,
  origin        TEXT NOT NULL,
  action        TEXT NOT NULL,
  resource_type TEXT NOT NULL,
  resource_id   TEXT NOT NULL,
  resource_name TEXT NOT NULL,
  created_at    TIMESTAMP NOT NULL
);
CREATE INDEX audit_events_organization ON audit_events (organization, created_at, id);

-- A blob that has been accepted belongs to a workspace or to an organization.
ALTER TABLE blobs ADD COLUMN organization TEXT REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE;
CREATE INDEX blobs_organization ON blobs (organization);

CREATE TABLE tag_bindings (
  id           TEXT PRIMARY KEY,
  workspace_id TEXT REFERENCES workspaces ON DELETE CASCADE,
  project_id   TEXT REFERENCES projects ON DELETE CASCADE,
  "key"        TEXT NOT NULL,
  value        TEXT NOT NULL,
  UNIQUE (workspace_id, "key"),
  UNIQUE (project_id, "key")
);
CREATE INDEX tag_bindings_key ON tag_bindings ("key", value);

ALTER TABLE organizations ADD COLUMN assessments_enforced BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE workspaces ADD COLUMN assessments_enabled BOOLEAN NOT NULL DEFAULT FALSE;
CREATE TABLE assessments (
  id             TEXT PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
  started_run_id TEXT NOT NULL,
  started_at     TIMESTAMP NOT NULL,
  result         BYTEA NOT NULL
);

ALTER TABLE runs ADD COLUMN sensitive_inputs TEXT NOT NULL DEFAULT 'null';
ALTER TABLE runs ADD COLUMN pruned BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX runs_unpruned ON runs (created_at) WHERE NOT pruned;

CREATE TABLE connection_keys (
  id             TEXT PRIMARY KEY REFERENCES connections ON DELETE CASCADE,
  ssh_key        BYTEA NOT NULL,
  known_hosts    TEXT NOT NULL,
  webhook_secret BYTEA NOT NULL
);

CREATE TABLE registry_modules (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name         TEXT NOT NULL,
  provider     TEXT NOT NULL,
  repository   TEXT NOT NULL,
  problem      TEXT NOT NULL,
  created_at   TIMESTAMP NOT NULL,
  updated_at   TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX registry_modules_name ON registry_modules (organization, lower(name), provider);

CREATE TABLE module_versions (
  id         TEXT PRIMARY KEY,
  module_id  TEXT NOT NULL REFERENCES registry_modules ON DELETE CASCADE,
  version    TEXT NOT NULL,
  commit_sha TEXT NOT NULL,
  status     TEXT NOT NULL,
  error      TEXT NOT NULL,
  blob_id    TEXT NOT NULL,
  created_at TIMESTAMP NOT NULL,
  UNIQUE (module_id, version)
);

CREATE TABLE module_documents (
  id      TEXT PRIMARY KEY REFERENCES module_versions ON DELETE CASCADE,
  content BYTEA NOT NULL
);

-- Counting an organization's runs for each page of their list would take time in proportion to them all.
ALTER TABLE organizations ADD COLUMN run_count BIGINT NOT NULL DEFAULT 0;
UPDATE organizations SET run_count = (SELECT count(*) FROM runs WHERE organization = organizations.name);
