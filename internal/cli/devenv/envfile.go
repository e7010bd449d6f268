package devenv

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/loam-iac/loam/internal/execution/engine"
)

// systemBundles are where systems keep their certificate authorities.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

func (e *environment) trustedCAs() string { return e.path("ca.pem") }

// writeTrustedCAs adds the server's authority to the system's. SSL_CERT_FILE replaces the latter, and a
// shell that has loaded the env file must still reach other hosts.
func (e *environment) writeTrustedCAs() error {
	own, err := os.ReadFile(e.serverCA())
	if err != nil {
		return err
	}
	var others []byte
	for _, path := range append([]string{os.Getenv("SSL_CERT_FILE")}, systemBundles...) {
		if others, err = os.ReadFile(path); err == nil {
			break
		}
	}
	return renameio.WriteFile(e.trustedCAs(), append(own, bytes.ReplaceAll(others, own, nil)...), 0o644)
}

func (e *environment) writeEnvFile() (err error) {
	server := e.settings.Ports.Server
	config := engine.CLIConfig{Tokens: map[string]string{server.address(): e.settings.AdminToken}, Mirror: os.Getenv("LOAM_PROVIDER_MIRROR")}
	if engine.IsLocalMirror(config.Mirror) {
		if config.Mirror, err = filepath.Abs(config.Mirror); err != nil {
			return err
		}
	}
	if err := renameio.WriteFile(e.path("cli.tfrc"), config.Bytes(), 0o600); err != nil {
		return err
	}
	var text bytes.Buffer
	for _, variable := range [][2]string{
		{"KUBECONFIG", e.Kubeconfig},
		{"TFE_ADDRESS", server.url()},
		{"TFE_TOKEN", e.settings.AdminToken},
		{"SSL_CERT_FILE", e.trustedCAs()},
		{"TF_CLI_CONFIG_FILE", e.path("cli.tfrc")},
	} {
		fmt.Fprintf(&text, "export %s=%s\n", variable[0], shellQuote(variable[1]))
	}
	for _, dir := range e.programs.cached {
		fmt.Fprintf(&text, "export PATH=\"$PATH\":%s\n", shellQuote(dir))
	}
	return renameio.WriteFile(e.path("env"), text.Bytes(), 0o600)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
