package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loam-iac/loam/internal/protocol/check"
)

func TestWhichSourcesAreAllowed(t *testing.T) {
	sources := &check.Sources{
		Modules: []string{"git::https://example.com/acme/*", "acme/vpc/aws", "loam.example.com/acme/*"}, Providers: []string{"hashicorp/*"},
	}
	for source, allowed := range map[string]bool{
		"./inner": true,
		"git::https://example.com/acme/net.git//sub?ref=v1":    true,
		"git::https://me:hunter2@example.com/acme/net.git":     true,
		"registry.opentofu.org/acme/vpc/aws":                   true,
		"registry.terraform.io/acme/vpc/aws//modules/x":        true,
		"loam.example.com/acme/net/aws":                        true,
		"other.example.com/acme/vpc/aws":                       false,
		"registry.opentofu.org/acme/vpc/awsx":                  false,
		"git::https://example.com/acme-evil/net.git":           false,
		"git::https://example.com/acme/../evil/net.git":        false,
		"git::https://example.com/acme/%2e%2e/evil/net.git":    false,
		"git::https://evil.test?@example.com/acme/net.git":     false,
		"git::https://me:hunter2@evil.test/net?sshkey=hunter2": false,
		"file:///somewhere":                                    false,
	} {
		findings := sources.Judge(map[string]string{"a.b": source}, nil)
		assert.Equal(t, allowed, len(findings) == 0, source)
		for _, finding := range findings {
			assert.Equal(t, "module.a.module.b", finding.Resource)
			assert.NotContains(t, finding.Message, "hunter2")
		}
	}
	assert.Len(t, sources.Judge(nil, []string{"registry.opentofu.org/hashicorp/aws", "evil.test/hashicorp/aws"}), 1)
	assert.Empty(t, (&check.Sources{Modules: sources.Modules}).Judge(nil, []string{"evil.test/hashicorp/aws"}))
	for _, bad := range []string{"", "*", "git::https://example.com*", "git::https://*.example.com/*", "a/b?ref=v1"} {
		assert.ErrorContains(t, check.Settings{Sources: &check.Sources{Modules: []string{bad}}}.Validate(), "sources.modules[0]", bad)
	}
}
