-- +goose Up
CREATE TABLE policy_sets (
  id                 TEXT PRIMARY KEY,
  organization       TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  name               TEXT NOT NULL,
  description        TEXT NOT NULL,
  kind               TEXT NOT NULL,
  global             BOOLEAN NOT NULL,
  overridable        BOOLEAN NOT NULL,
  policies_path      TEXT NOT NULL,
  checks             TEXT NOT NULL,
  current_version_id TEXT NOT NULL,
  newest_version_id  TEXT NOT NULL,
  created_at         TIMESTAMP NOT NULL,
  updated_at         TIMESTAMP NOT NULL
);
CREATE UNIQUE INDEX policy_sets_name ON policy_sets (organization, lower(name));

CREATE TABLE policy_set_versions (
  id         TEXT PRIMARY KEY,
  set_id     TEXT NOT NULL REFERENCES policy_sets ON DELETE CASCADE,
  status     TEXT NOT NULL,
  error      TEXT NOT NULL,
  blob_id    TEXT NOT NULL,
  created_at TIMESTAMP NOT NULL,
  updated_at TIMESTAMP NOT NULL
);
CREATE INDEX policy_set_versions_set ON policy_set_versions (set_id);

CREATE TABLE policy_set_workspaces (
  owner  TEXT NOT NULL REFERENCES policy_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX policy_set_workspaces_target ON policy_set_workspaces (target);

CREATE TABLE policy_set_projects (
  owner  TEXT NOT NULL REFERENCES policy_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX policy_set_projects_target ON policy_set_projects (target);

CREATE TABLE policy_set_workspace_exclusions (
  owner  TEXT NOT NULL REFERENCES policy_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX policy_set_workspace_exclusions_target ON policy_set_workspace_exclusions (target);

CREATE TABLE policy_set_project_exclusions (
  owner  TEXT NOT NULL REFERENCES policy_sets ON DELETE CASCADE,
  target TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
  PRIMARY KEY (owner, target)
);
CREATE INDEX policy_set_project_exclusions_target ON policy_set_project_exclusions (target);

CREATE TABLE run_checks (
  id           TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  stage_id     TEXT NOT NULL,
  guards       TEXT NOT NULL,
  results      BYTEA NOT NULL,
  created_at   TIMESTAMP NOT NULL,
  evaluated_at TIMESTAMP NOT NULL
);

CREATE TABLE overrides (
  id         TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  comment    TEXT NOT NULL,
  created_by TEXT NOT NULL,
  created_at TIMESTAMP NOT NULL
);
