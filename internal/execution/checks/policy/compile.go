package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// capabilities are all of Rego, in both versions, but for what reaches the network.
func capabilities() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion(ast.CapabilitiesRegoVersion(ast.RegoV0))
	c.Features = append(c.Features, ast.CapabilitiesForThisVersion().Features...)
	c.Builtins = slices.DeleteFunc(slices.Clone(c.Builtins), func(b *ast.Builtin) bool {
		return b.Name == ast.HTTPSend.Name || b.Name == ast.NetLookupIPAddr.Name
	})
	c.AllowNet = []string{}
	return c
}

// compile reads each file as Rego v1, or else as v0.
func (b *bundle) compile() (*ast.Compiler, error) {
	modules := map[string]*ast.Module{}
	for _, name := range slices.Sorted(maps.Keys(b.sources)) {
		module, errV1 := ast.ParseModuleWithOpts(name, b.sources[name], ast.ParserOptions{RegoVersion: ast.RegoV1})
		if errV1 != nil {
			var errV0 error
			if module, errV0 = ast.ParseModuleWithOpts(name, b.sources[name], ast.ParserOptions{RegoVersion: ast.RegoV0}); errV0 != nil {
				// Only a file that is otherwise valid v0 gets as far as v1's demand for its keywords.
				if strings.Contains(errV1.Error(), "keyword is required") {
					errV1 = nil
				}
				return nil, cmp.Or(errV1, errV0)
			}
		}
		modules[name] = module
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	if compiler.Compile(modules); !compiler.Failed() {
		return compiler, nil
	}
	if text := compiler.Errors.Error(); strings.Contains(text, ast.HTTPSend.Name) || strings.Contains(text, ast.NetLookupIPAddr.Name) {
		return nil, fmt.Errorf("a policy cannot use the network: %w", compiler.Errors)
	}
	return nil, compiler.Errors
}
