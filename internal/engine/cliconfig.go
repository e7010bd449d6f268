package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// CLIConfig is the content of the file that TF_CLI_CONFIG_FILE names.
type CLIConfig struct {
	// Tokens are API tokens by host name.
	Tokens map[string]string
	// Mirror, if set, replaces the providers' registries. It is an absolute directory or an https URL.
	Mirror string
	// Cache, if set, is tried before the registries or the mirror.
	Cache *CacheView
}

// IsLocalMirror tells whether providers come from a directory, so that nothing is downloaded.
func IsLocalMirror(mirror string) bool { return mirror != "" && !strings.Contains(mirror, "://") }

// Bytes returns the file.
func (c CLIConfig) Bytes() []byte {
	file := hclwrite.NewEmptyFile()
	file.Body().SetAttributeValue("disable_checkpoint", cty.True)
	for _, host := range slices.Sorted(maps.Keys(c.Tokens)) {
		file.Body().AppendNewBlock("credentials", []string{host}).Body().SetAttributeValue("token", cty.StringVal(c.Tokens[host]))
	}
	sources := file.Body().AppendNewBlock("provider_installation", nil).Body()
	if c.Cache != nil {
		cache := sources.AppendNewBlock("filesystem_mirror", nil).Body()
		cache.SetAttributeValue("path", cty.StringVal(c.Cache.dir))
		var excluded []cty.Value
		for _, provider := range c.Cache.excluded {
			excluded = append(excluded, cty.StringVal(provider))
		}
		cache.SetAttributeValue("exclude", cty.TupleVal(excluded))
	}
	switch {
	case c.Mirror == "":
		sources.AppendNewBlock("direct", nil)
	case IsLocalMirror(c.Mirror):
		sources.AppendNewBlock("filesystem_mirror", nil).Body().SetAttributeValue("path", cty.StringVal(c.Mirror))
	default:
		sources.AppendNewBlock("network_mirror", nil).Body().SetAttributeValue("url", cty.StringVal(strings.TrimSuffix(c.Mirror, "/")+"/"))
	}
	return file.Bytes()
}
