-- +goose Up
ALTER TABLE agents ADD COLUMN sandbox TEXT NOT NULL DEFAULT 'off';
