-- +goose Up
ALTER TABLE run_checks RENAME COLUMN guards TO policy_sets;
ALTER TABLE outputs ADD COLUMN leftover BOOLEAN NOT NULL DEFAULT FALSE;
