-- +goose Up
ALTER TABLE audit_events ADD COLUMN workspace_id TEXT NOT NULL DEFAULT '';
ALTER TABLE audit_events ADD COLUMN workspace_name TEXT NOT NULL DEFAULT '';
ALTER TABLE audit_events ADD COLUMN detail TEXT NOT NULL DEFAULT '';
