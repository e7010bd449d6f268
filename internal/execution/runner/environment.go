package runner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// reserved variables would move the state or the providers to where loam does not look.
var reserved = []string{"TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG", "TF_PLUGIN_CACHE_DIR"}

// reservedFlag matches the flags that would do the same from TF_CLI_ARGS, or change the output's format.
var reservedFlag = regexp.MustCompile(`(?:^|[\s"'])-?(-(?:state|state-out|backend|backend-config|out|chdir|json))(?:$|[\s="'])`)

// environment is all that the engine's environment holds. Of two entries with one name, the later counts.
func (r *Run) environment() ([]string, error) {
	env := append([]string{"HOME=" + r.dir.home(), "GIT_TERMINAL_PROMPT=0"}, r.host.Env...)
	if r.temp != "" {
		env = append(env, "TMPDIR="+r.temp)
	}
	for _, v := range r.spec.Env {
		if err := CheckEnv(v.Key, v.Value); err != nil {
			return nil, err
		}
		env = append(env, v.Key+"="+v.Value)
	}
	return append(env,
		"TF_CLI_CONFIG_FILE="+r.dir.cliConfig(),
		"TF_WORKSPACE="+r.manifest.Workspace,
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
		"CHECKPOINT_DISABLE=1",
	), nil
}

// CheckEnv says why a run cannot be given a user's environment variable, if it cannot.
func CheckEnv(name, value string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return fmt.Errorf("%q is not a name for an environment variable", name)
	}
	if err := refusal(name + "=" + value); err != nil {
		return fmt.Errorf("environment variable %s: %w", name, err)
	}
	return nil
}

// refusal says why an engine cannot be given this KEY=value, if it cannot.
func refusal(entry string) error {
	name, value, _ := strings.Cut(entry, "=")
	if slices.Contains(reserved, name) {
		return errors.New("loam manages this setting; remove the variable")
	}
	if strings.ContainsRune(value, 0) {
		return errors.New("its value holds a NUL character")
	}
	if flag := reservedFlag.FindStringSubmatch(value); strings.HasPrefix(name, "TF_CLI_ARGS") && flag != nil {
		return fmt.Errorf("loam manages the flag %s; remove it", flag[1])
	}
	return nil
}
