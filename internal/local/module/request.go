package module

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/loam-iac/loam/internal/execution/runner"
	"github.com/loam-iac/loam/internal/format/hclvalue"
	"github.com/loam-iac/loam/internal/stack/config"
)

// secretName matches the names of the settings and environment variables whose values are masked.
var secretName = regexp.MustCompile(`(?i)secret|token|password|credentials$|(access|private|api|client)_?key$|conn_str`)

func (s *Session) spec() runner.Spec {
	spec := runner.Spec{Dir: s.dir.run(), Log: s.Log, Flags: s.Settings.Flags.byCommand()}
	for _, name := range slices.Sorted(maps.Keys(s.Settings.Env)) {
		spec.Env = append(spec.Env, runner.Variable{Key: name, Value: s.Settings.Env[name], Sensitive: secretName.MatchString(name)})
	}
	settings := slices.Collect(maps.Values(s.Settings.Providers))
	if s.Settings.Backend != nil {
		settings = append(settings, s.Settings.Backend.Config)
	}
	for _, values := range settings {
		for name, value := range values {
			if secretName.MatchString(name) && value.Type() == cty.String && !value.IsNull() {
				spec.Secrets = append(spec.Secrets, value.AsString())
			}
		}
	}
	return spec
}

// secretsInEnvironment returns the values that sensitive variables take from TF_VAR_NAME.
func (s *Session) secretsInEnvironment(root *config.Root) (secrets []string) {
	for name, v := range root.Variables {
		if v.Sensitive {
			secrets = append(secrets, s.Settings.Env["TF_VAR_"+name], os.Getenv("TF_VAR_"+name))
		}
	}
	return secrets
}

func (s *Session) variables(root *config.Root) (variables []runner.Variable, err error) {
	values := map[string]cty.Value{}
	readFiles := func(base string, names []string) {
		for _, name := range names {
			if !filepath.IsAbs(name) {
				name = filepath.Join(base, name)
			}
			more, fileErr := config.ParseValues(os.DirFS(filepath.Dir(name)), filepath.Base(name))
			maps.Copy(values, more)
			err = errors.Join(err, fileErr)
		}
	}
	readFiles(s.Dir, s.Settings.VarFiles)
	maps.Copy(values, s.Settings.Variables)
	if readFiles("", s.VarFiles); err != nil {
		return nil, err
	}
	for _, assignment := range s.Vars {
		name, value, err := parseAssignment(assignment, root)
		if err != nil {
			return nil, fmt.Errorf("--var: %w", err)
		}
		values[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		declared, known := root.Variables[name]
		if !known {
			// After a reload, a value may have outlived its variable.
			s.say("Warning: a value is set for %q, but %s", name, noSuchVariable(root))
			continue
		}
		if hclvalue.HasInfinity(values[name]) {
			return nil, fmt.Errorf("variable %s holds an infinite number", name)
		}
		v := runner.Variable{Key: name, Sensitive: declared.Sensitive}
		if value := values[name]; value.Type() == cty.String && !value.IsNull() {
			v.Value = value.AsString()
		} else {
			v.Value, v.HCL = string(hclvalue.Expression(value).Bytes()), true
		}
		variables = append(variables, v)
	}
	return variables, nil
}

func noSuchVariable(root *config.Root) string {
	return "the module has no such variable; it has: " + cmp.Or(strings.Join(slices.Sorted(maps.Keys(root.Variables)), ", "), "none")
}

// parseAssignment reads NAME=VALUE as the engine reads -var.
func parseAssignment(assignment string, root *config.Root) (string, cty.Value, error) {
	name, text, found := strings.Cut(assignment, "=")
	name = strings.TrimSpace(name)
	declared, known := root.Variables[name]
	switch {
	case !found:
		return "", cty.NilVal, errors.New("it takes NAME=VALUE")
	case !known:
		return "", cty.NilVal, fmt.Errorf("%s: %s", name, noSuchVariable(root))
	case !declared.Structured:
		return name, cty.StringVal(text), nil
	}
	value, err := hclvalue.ParseConstant(text)
	if err != nil {
		return "", cty.NilVal, fmt.Errorf(`the value of %s must be a constant such as ["a"] or {k = "v"}`, name)
	}
	return name, value, nil
}

func (s *Session) providers(root *config.Root) (providers []runner.ProviderSettings) {
	for _, key := range slices.Sorted(maps.Keys(s.Settings.Providers)) {
		name, alias, _ := strings.Cut(key, ".")
		providers = append(providers, runner.ProviderSettings{
			Name: name, Alias: alias, Declared: slices.Contains(root.Providers, key), Values: s.Settings.Providers[key],
		})
	}
	return providers
}

// backend returns the backend that the settings or the module name, and its type. Without one, loam keeps the state.
func (s *Session) backend(root *config.Root) (*runner.Backend, string, error) {
	set := cmp.Or(s.Settings.Backend, &Backend{})
	kind := cmp.Or(set.Type, root.Backend)
	backend := &runner.Backend{Config: maps.Clone(set.Config)}
	if kind != root.Backend {
		backend.Type = kind
	}
	switch path := set.Config["path"]; {
	case kind == "" && s.Settings.Backend != nil:
		return nil, "", fmt.Errorf("%s: backend needs a type, since the module has no backend block", SettingsFile)
	case kind == "":
		return nil, "", nil
	case kind == "cloud" || kind == "remote":
		return nil, "", fmt.Errorf("a %q backend runs the module on a server, which loam module does not; set another backend.type in %s",
			kind, SettingsFile)
	case cmp.Or(os.Getenv("TF_WORKSPACE"), "default") != "default":
		return nil, "", errors.New("TF_WORKSPACE is set, but loam module uses a backend's default workspace")
	case kind == "local" && path.Type() == cty.String && !path.IsNull() && !filepath.IsAbs(path.AsString()):
		backend.Config["path"] = cty.StringVal(filepath.Join(s.Dir, path.AsString()))
	}
	return backend, kind, nil
}
