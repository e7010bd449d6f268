-- +goose Up
-- The bytes of a blob that no longer grows. Its parts are in the bucket that it names, or else in the table below.
CREATE TABLE contents (
    id TEXT PRIMARY KEY,
    size BIGINT NOT NULL,
    stored_size BIGINT NOT NULL,
    bucket TEXT NOT NULL,
    folder TEXT NOT NULL,
    uploading BOOLEAN NOT NULL,
    created_at TIMESTAMP NOT NULL
);
CREATE INDEX contents_uploading ON contents (created_at) WHERE uploading;
CREATE INDEX contents_bucket ON contents (bucket, stored_size);

CREATE TABLE parts (
    content_id TEXT NOT NULL REFERENCES contents ON DELETE CASCADE,
    number BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (content_id, number)
);

-- A blob without a content is in chunks. The servers turn those into contents while they serve.
DELETE FROM blobs WHERE workspace_id IS NULL AND organization IS NULL;
ALTER TABLE blobs ADD COLUMN content_id TEXT REFERENCES contents DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE blobs ADD COLUMN digest TEXT NOT NULL DEFAULT '';
CREATE INDEX blobs_content ON blobs (content_id);
CREATE INDEX blobs_digest ON blobs (workspace_id, digest) WHERE digest <> '';

ALTER TABLE state_versions ADD COLUMN listing TEXT NOT NULL DEFAULT 'null';
ALTER TABLE outputs ADD COLUMN secret_parts BYTEA;

CREATE INDEX runs_configuration ON runs (configuration_id);
