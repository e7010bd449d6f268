package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/tools"
)

// CLIConfig is the content of the file that TF_CLI_CONFIG_FILE names.
type CLIConfig struct {
	// Tokens are API tokens by host name.
	Tokens map[string]string
	// Mirror, if set, replaces the providers' registries. It is an absolute directory or an https URL.
	Mirror string
	// Cache, if set, is tried before the registries or the mirror.
	Cache *CacheView
	// Installed are the providers that come from the filesystem mirror in InstalledDir, in place of their registries.
	Installed    []tools.Tool
	InstalledDir string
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
		cache.SetAttributeValue("exclude", listOf(c.Cache.excluded))
	}
	switch {
	case len(c.Installed) > 0:
		installed := sources.AppendNewBlock("filesystem_mirror", nil).Body()
		installed.SetAttributeValue("path", cty.StringVal(c.InstalledDir))
		installed.SetAttributeValue("include", listOf(c.Installed))
		sources.AppendNewBlock("direct", nil).Body().SetAttributeValue("exclude", listOf(c.Installed))
	case c.Mirror == "":
		sources.AppendNewBlock("direct", nil)
	case IsLocalMirror(c.Mirror):
		sources.AppendNewBlock("filesystem_mirror", nil).Body().SetAttributeValue("path", cty.StringVal(c.Mirror))
	default:
		sources.AppendNewBlock("network_mirror", nil).Body().SetAttributeValue("url", cty.StringVal(strings.TrimSuffix(c.Mirror, "/")+"/"))
	}
	return file.Bytes()
}

func listOf[T ~string](providers []T) cty.Value {
	var values []cty.Value
	for _, provider := range providers {
		values = append(values, cty.StringVal(string(provider)))
	}
	return cty.TupleVal(values)
}
