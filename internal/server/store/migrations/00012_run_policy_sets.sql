-- +goose Up
ALTER TABLE run_checks RENAME COLUMN guards TO policy_sets;
