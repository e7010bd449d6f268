package module

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/execution/tools"
	"github.com/loam-iac/loam/internal/local/source"
	"github.com/loam-iac/loam/internal/protocol/check"
)

// SettingsFile is the name of a module's settings, which it need not have.
const SettingsFile = "loam.yaml"

// Settings are the content of a SettingsFile.
type Settings struct {
	source.Source
	Engine    runner.EngineRequest `json:"engine"`
	Variables map[string]cty.Value `json:"variables"`
	// VarFiles are relative to the settings' directory. Variables win over them.
	VarFiles []string          `json:"varFiles"`
	Env      map[string]string `json:"env"`
	Backend  *Backend          `json:"backend"`
	// Providers are by NAME or NAME.ALIAS.
	Providers map[string]map[string]cty.Value `json:"providers"`
	Flags     Flags                           `json:"flags"`
	Checks    check.Settings                  `json:"checks"`
}

// Backend is where the engine keeps the state.
type Backend struct {
	// Type may be left to the module's own backend block.
	Type   string               `json:"type"`
	Config map[string]cty.Value `json:"config"`
}

// Flags are added to the engine's commands.
type Flags struct {
	Init   []string `json:"init"`
	Plan   []string `json:"plan"`
	Apply  []string `json:"apply"`
	Import []string `json:"import"`
}

func (f Flags) byCommand() map[string][]string {
	return map[string][]string{"init": f.Init, "plan": f.Plan, "apply": f.Apply, "import": f.Import}
}

// loadSettings reads a directory's settings, and tells whether it has any.
func loadSettings(dir string) (settings Settings, found bool, err error) {
	file, err := os.Open(filepath.Join(dir, SettingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(dir, "loam.yml")); err == nil {
			return settings, false, errors.New("loam.yml is not read; rename it to " + SettingsFile)
		}
		settings, err = ParseSettings(nil)
		return settings, false, err
	} else if err != nil {
		return settings, false, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSettingsSize+1))
	if err != nil {
		return settings, false, err
	}
	settings, err = ParseSettings(text)
	return settings, true, err
}

// ParseSettings reads the content of a SettingsFile. Its errors give the line.
func ParseSettings(text []byte) (s Settings, err error) {
	d := &decoder{lines: map[string]int{}}
	if err := d.decodeDocument(text, &s); err != nil {
		return Settings{}, err
	}
	s.Engine = runner.EngineRequest{Name: cmp.Or(s.Engine.Name, "tofu"), Version: cmp.Or(s.Engine.Version, "latest")}
	return s, s.validate(d)
}

func (s Settings) validate(d *decoder) error {
	var problems []error
	require := func(holds bool, place, problem string) {
		if !holds {
			problems = append(problems, d.problem(place, "%s", problem))
		}
	}
	refuse := func(place string, err error) { require(err == nil, place, fmt.Sprint(err)) }

	require(filepath.IsLocal(filepath.Clean(s.Path)), "sourcePath", "it must be a relative path within the source")
	require(s.Engine.Name == "tofu" || s.Engine.Name == "terraform", "engine.name", `it must be "tofu" or "terraform"`)
	_, err := tools.ParseWanted(s.Engine.Version)
	refuse("engine.version", err)
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		require(hclsyntax.ValidIdentifier(name), "variables."+name, "no variable can have this name")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		refuse("env."+name, runner.CheckEnv(name, s.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		provider, alias, aliased := strings.Cut(name, ".")
		require(hclsyntax.ValidIdentifier(provider) && (!aliased || hclsyntax.ValidIdentifier(alias)), "providers."+name,
			"name a provider as NAME or NAME.ALIAS")
		_, hasAlias := s.Providers[name]["alias"]
		require(!hasAlias, "providers."+name+".alias", "put the alias into the provider's key, as NAME.ALIAS")
	}
	if s.Backend != nil {
		require(s.Backend.Type != "" || len(s.Backend.Config) > 0, "backend", "give its type, its config or both")
	}
	flags := s.Flags.byCommand()
	for _, command := range slices.Sorted(maps.Keys(flags)) {
		for i, flag := range flags[command] {
			refuse(fmt.Sprintf("flags.%s[%d]", command, i), runner.CheckFlag(flag))
		}
	}
	if invalid, is := s.Checks.Validate().(interface{ Unwrap() []error }); is {
		for _, err := range invalid.Unwrap() {
			field := &check.FieldError{Field: "checks", Problem: err.Error()}
			errors.As(err, &field)
			require(false, field.Field, field.Problem)
		}
	}
	return errors.Join(problems[:min(len(problems), 20)]...)
}
