-- +goose Up
ALTER TABLE connections ADD COLUMN username TEXT NOT NULL DEFAULT '';
ALTER TABLE connections ADD COLUMN app_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE connections ADD COLUMN public_plans BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE connection_keys ADD COLUMN app_key BYTEA;
ALTER TABLE watches DROP COLUMN pull_requests;

CREATE TABLE parted_connections (
  id           TEXT PRIMARY KEY,
  organization TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  connection   BYTEA NOT NULL,
  keys         BYTEA NOT NULL,
  parted_at    TIMESTAMP NOT NULL
);

CREATE TABLE repositories (
  id               TEXT PRIMARY KEY,
  organization     TEXT NOT NULL REFERENCES organizations ON UPDATE CASCADE ON DELETE CASCADE,
  token_id         TEXT NOT NULL,
  name             TEXT NOT NULL,
  planned_branches TEXT NOT NULL,
  problem          TEXT NOT NULL,
  webhook          TEXT NOT NULL,
  webhook_problem  TEXT NOT NULL,
  webhook_tried_at TIMESTAMP NOT NULL,
  created_at       TIMESTAMP NOT NULL,
  UNIQUE (token_id, name)
);

CREATE TABLE reviews (
  id            TEXT PRIMARY KEY,
  repository_id TEXT NOT NULL REFERENCES repositories ON DELETE CASCADE,
  number        BIGINT NOT NULL,
  sha           TEXT NOT NULL,
  branch        TEXT NOT NULL,
  "into"        TEXT NOT NULL,
  fork          BOOLEAN NOT NULL,
  closed        BOOLEAN NOT NULL,
  merged_as     TEXT NOT NULL,
  round         BIGINT NOT NULL,
  planned_for   TEXT NOT NULL,
  incomplete    BOOLEAN NOT NULL,
  behind        BOOLEAN NOT NULL,
  deadline      TIMESTAMP NOT NULL,
  applied_id    TEXT NOT NULL,
  version       BIGINT NOT NULL,
  created_at    TIMESTAMP NOT NULL,
  updated_at    TIMESTAMP NOT NULL
);
CREATE INDEX reviews_repository ON reviews (repository_id, number);
CREATE INDEX reviews_applied ON reviews (applied_id);

CREATE TABLE review_plans (
  id               TEXT PRIMARY KEY,
  review_id        TEXT NOT NULL REFERENCES reviews ON DELETE CASCADE,
  workspace_id     TEXT NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  round            BIGINT NOT NULL,
  configuration_id TEXT NOT NULL,
  problem          TEXT NOT NULL,
  changes          BIGINT NOT NULL,
  summed           BIGINT NOT NULL,
  settled          BOOLEAN NOT NULL,
  entries          BYTEA NOT NULL,
  UNIQUE (review_id, workspace_id)
);
CREATE INDEX review_plans_workspace ON review_plans (workspace_id, configuration_id);

CREATE TABLE review_reports (
  id             TEXT PRIMARY KEY REFERENCES reviews ON DELETE CASCADE,
  version        TEXT NOT NULL,
  statuses       TEXT NOT NULL,
  comment_id     BIGINT NOT NULL,
  comment_digest TEXT NOT NULL,
  commented_at   TIMESTAMP NOT NULL,
  problem        TEXT NOT NULL,
  failures       BIGINT NOT NULL,
  not_before     TIMESTAMP NOT NULL
);

CREATE TABLE leases (
  id         TEXT PRIMARY KEY,
  holder     TEXT NOT NULL,
  expires_at TIMESTAMP NOT NULL
);
