-- +goose Up
-- A session names its token by hash, as the administrator's is stored anew at each start.
CREATE TABLE console_sessions (
  id         TEXT PRIMARY KEY,
  hash       TEXT NOT NULL UNIQUE,
  token_hash TEXT NOT NULL,
  user_id    TEXT REFERENCES users ON DELETE CASCADE,
  is_link    BOOLEAN NOT NULL,
  expires_at TIMESTAMP NOT NULL
);

ALTER TABLE agents ADD COLUMN registered_at TIMESTAMP NOT NULL DEFAULT '1970-01-01 00:00:00';
CREATE INDEX jobs_ended ON jobs (pool_id, ended_at);
