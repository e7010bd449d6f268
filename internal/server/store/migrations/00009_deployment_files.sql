-- +goose Up
ALTER TABLE stacks ADD COLUMN latest_upload_id TEXT NOT NULL DEFAULT '';
UPDATE stacks SET latest_upload_id = latest_configuration_id;

ALTER TABLE stack_configurations ADD COLUMN auto_approve_destroy BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE stack_configurations ADD COLUMN repeats_id TEXT NOT NULL DEFAULT '';
ALTER TABLE stack_configurations ADD COLUMN changed_upstream TEXT NOT NULL DEFAULT '';

ALTER TABLE deployment_runs ADD COLUMN files_id TEXT NOT NULL DEFAULT '';
UPDATE deployment_runs SET files_id = configuration_id;
ALTER TABLE deployment_runs ADD COLUMN hold TEXT NOT NULL DEFAULT '';

ALTER TABLE deployments ADD COLUMN earlier_run_id TEXT NOT NULL DEFAULT '';
ALTER TABLE deployments ADD COLUMN approved_since_restore BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE deployments ADD COLUMN dropped BOOLEAN NOT NULL DEFAULT FALSE;
-- A deployment was dropped if a later configuration for all deployments gave it no run.
UPDATE deployments SET dropped = TRUE WHERE EXISTS (
  SELECT 1 FROM deployment_runs r
  JOIN stack_configurations c ON c.stack_id = r.stack_id AND c.sequence > r.sequence
  JOIN configuration_versions v ON v.id = c.id
  WHERE r.id = deployments.latest_run_id AND c.status = 'completed' AND c.selected_deployments IN ('null', '[]') AND NOT v.speculative
);
