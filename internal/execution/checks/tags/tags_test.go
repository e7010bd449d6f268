package tags

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/checks/checktest"
	"github.com/loam-iac/loam/internal/execution/checks/subject"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// Package runner tags with the real AWS provider. The others cannot plan without an account.
func TestAzureAndGoogle(t *testing.T) {
	const tags = `{"type":["map","string"],"optional":true}`
	taggable, err := ReadSchemas([]byte(`{"provider_schemas": {
		"registry.opentofu.org/hashicorp/azurerm": {"resource_schemas": {
			"azurerm_resource_group": {"block": {"attributes": {"tags": ` + tags + `}}},
			"azurerm_listed": {"block": {"attributes": {"tags": {"type":["list","string"],"optional":true}}}},
			"azurerm_computed": {"block": {"attributes": {"tags": {"type":["map","string"],"computed":true}}}}}},
		"registry.opentofu.org/hashicorp/google-beta": {"resource_schemas": {
			"google_compute_instance": {"block": {"attributes": {"labels": ` + tags + `, "tags": {"type":["set","string"],"optional":true}}}},
			"google_monitoring_notification_channel": {"block": {"attributes": {"labels": ` + tags + `, "user_labels": ` + tags + `}}}}},
		"registry.opentofu.org/other/cloud": {"resource_schemas": {"cloud_thing": {"block": {"attributes": {"tags": ` + tags + `}}}}}}}`))
	require.NoError(t, err)
	assert.Equal(t, Taggable{
		"azurerm_resource_group": "tags", "google_compute_instance": "labels", "google_monitoring_notification_channel": "user_labels",
		autoscalingGroup: tagBlock,
	}, taggable)

	config, err := subject.ReadConfig(checktest.Dir(t,
		map[string]string{"main.tf": "\ufeff" + `resource "azurerm_resource_group" "a" {}` + "\r\n" +
			`resource "azurerm_listed" "b" {}` + "\r\n" + `resource "google_compute_instance" "c" { labels = var.own }`}), ".", nil, true, nil)
	require.NoError(t, err)
	require.True(t, Needed(config))
	require.NoError(t, Write(config, taggable, Wanted{Defaults: map[string]string{"team": "web"}}))
	assert.Equal(t, `resource "azurerm_resource_group" "a" {
  tags = merge({
    "team" = "web"
  })
}

resource "google_compute_instance" "c" {
  labels = merge({
    "team" = "web"
    }, (var.own
  ))
}

`, string(config.Added[0].Text))
}

func TestAnInheritedSetWinsOverTheModulesOwn(t *testing.T) {
	set := func(inherited bool, value string) check.Set {
		return check.Set{Inherited: inherited, Settings: check.Settings{Tags: &check.Tags{Values: map[string]string{"team": value}}}}
	}
	assert.Equal(t, "first", Merge([]check.Set{set(false, "own"), set(true, "first"), set(true, "second")}).Defaults["team"])
}
