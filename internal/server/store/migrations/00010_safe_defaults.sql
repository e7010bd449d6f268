-- +goose Up
ALTER TABLE workspaces ADD COLUMN modules_run_id TEXT NOT NULL DEFAULT '';
ALTER TABLE workspaces ADD COLUMN restored BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE configuration_versions ADD COLUMN module_pin TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN hold_reason TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN failure_read BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN modules TEXT NOT NULL DEFAULT 'null';
ALTER TABLE runs ADD COLUMN generate_config BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE runs ADD COLUMN generated_config BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE state_versions ADD COLUMN summary_blob_id TEXT NOT NULL DEFAULT '';
ALTER TABLE outputs ADD COLUMN undeclared BOOLEAN NOT NULL DEFAULT FALSE;

-- These hold the defaults of sensitive variables. They are read from the modules' archives again.
DELETE FROM module_documents;
