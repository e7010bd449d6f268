// Package promises_test holds each release to what earlier ones offered and stored.
package promises_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/loam-iac/loam/api/crds"
	_ "github.com/loam-iac/loam/internal/cli" // So that go test does not reuse a result after a change to the binary.
	"github.com/loam-iac/loam/internal/server/api/tfeapi"
	"github.com/loam-iac/loam/test/testtools"
)

const surfaceFile = "testdata/surface.txt"

// The file has a line for each CRD field, command, flag, route and exported Go name. Lines are only ever added.
func TestSurfaceOnlyGrows(t *testing.T) {
	t.Parallel()
	now := slices.Concat(crdLines(t), commandLines(t, testtools.BuildLoam(t), "loam"), routeLines(t), goLines(t))
	text, err := os.ReadFile(surfaceFile)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
	assert.Empty(t, without(promised, now), "these are gone or changed, which breaks what was written against an earlier release")
	if os.Getenv("UPDATE_SURFACE") != "" {
		promised = slices.Compact(slices.Sorted(slices.Values(append(promised, now...))))
		require.NoError(t, os.WriteFile(surfaceFile, []byte(strings.Join(promised, "\n")+"\n"), 0o644))
	}
	assert.Empty(t, without(now, promised), "these are new; promise them by running this test with UPDATE_SURFACE=1")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func crdLines(t *testing.T) (lines []string) {
	all, err := crds.All()
	require.NoError(t, err)
	for _, crd := range all {
		for _, version := range crd.Spec.Versions {
			lines = append(lines, fieldLines("crd "+crd.Spec.Names.Kind+" "+version.Name+" ", *version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

// fieldLines puts in one line what may not change at all, and gives a line each to what may only grow.
func fieldLines(path string, schema apiextensionsv1.JSONSchemaProps) []string {
	line := path + " " + cmp.Or(schema.Type, "any")
	if schema.Default != nil {
		line += " default " + string(schema.Default.Raw)
	}
	if len(schema.Required) > 0 {
		line += " requires " + strings.Join(schema.Required, ",")
	}
	lines := []string{line}
	for _, value := range schema.Enum {
		lines = append(lines, path+" = "+string(value.Raw))
	}
	if schema.Items != nil {
		lines = append(lines, fieldLines(path+"[]", *schema.Items.Schema)...)
	}
	for name, field := range schema.Properties {
		lines = append(lines, fieldLines(path+"."+name, field)...)
	}
	return lines
}

var (
	helpCommands = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	helpFlag     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)
)

func commandLines(t *testing.T, loam, command string) []string {
	help, err := exec.Command(loam, append(strings.Fields(command)[1:], "--help")...).Output()
	require.NoError(t, err)
	lines := []string{"command " + command}
	_, flags, _ := strings.Cut(string(help), "\nFlags:\n")
	for _, flag := range helpFlag.FindAllStringSubmatch(flags, -1) {
		for _, name := range strings.Fields(flag[1] + " " + flag[2]) {
			lines = append(lines, "command "+command+" "+name)
		}
	}
	if listed := helpCommands.FindSubmatch(help); listed != nil {
		for line := range strings.Lines(string(listed[1])) {
			if name := strings.Fields(line)[0]; name != "help" {
				lines = append(lines, commandLines(t, loam, command+" "+name)...)
			}
		}
	}
	return lines
}

func sourcesIn(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(testtools.Root(), pattern))
	require.NoError(t, err)
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
}

func routeLines(t *testing.T) (lines []string) {
	parameter, constant := regexp.MustCompile(`\{\w+\}`), regexp.MustCompile(`Route\w+ += "([^"]+)"`)
	add := func(api, pattern string) {
		lines = append(lines, "route "+api+" "+parameter.ReplaceAllString(pattern, "*"))
	}
	for _, pattern := range tfeapi.Patterns() {
		add("tfe", pattern)
	}
	for _, api := range []string{"loamapi", "agentproto"} {
		for _, path := range sourcesIn(t, "internal/protocol/"+api+"/*.go") {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, route := range constant.FindAllSubmatch(text, -1) {
				add(api, string(route[1]))
			}
		}
	}
	return lines
}

// goLines lists the exported types, fields, constants and functions under api, with their types.
func goLines(t *testing.T) (lines []string) {
	for _, path := range slices.Concat(sourcesIn(t, "api/*/*.go"), sourcesIn(t, "api/*/*/*.go")) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		add := func(owner string, name *ast.Ident, kind ast.Expr) {
			if line := "go " + file.Name.Name + "." + owner + name.Name; name.IsExported() && kind != nil {
				lines = append(lines, line+" "+types.ExprString(kind))
			} else if name.IsExported() {
				lines = append(lines, line)
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					add("", node.Name, node.Type)
				} else if !strings.HasPrefix(node.Name.Name, "DeepCopy") {
					add(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")+".", node.Name, node.Type)
				}
				return false
			case *ast.ValueSpec:
				for _, name := range node.Names {
					add("", name, nil)
				}
			case *ast.TypeSpec:
				add("", node.Name, nil)
				if fields, isStruct := node.Type.(*ast.StructType); isStruct && node.Name.IsExported() {
					for _, field := range fields.Fields.List {
						for _, name := range field.Names {
							add(node.Name.Name+".", name, field.Type)
						}
					}
				}
			}
			return true
		})
	}
	return lines
}
