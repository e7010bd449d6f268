package devenv

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/loam-iac/loam/internal/execution/sandbox"
)

var agentNames = []string{"agent-1", "agent-2"}

// notInherited are the prefixes of variables that are meant for some other installation. With its
// LOAM_DATABASE, the environment would work on that installation's data.
var notInherited = []string{
	"ETCD_", "LOAM_DATABASE", "LOAM_ENCRYPTION_KEY", "TFE_", "TFC_TLS_SKIP_VERIFY", "TFC_AGENT_SINGLE", "KUBERNETES_SERVICE_",
	"LOAM_AGENT_SCRATCH",
}

func (e *environment) inheritedEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(notInherited, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return append(env, "PATH="+e.programs.path)
}

func (e *environment) serverCA() string { return e.path("server", "ca.pem") }

func (e *environment) startServerAndAgents(ctx context.Context) error {
	server := e.settings.Ports.Server
	e.children.start("server",
		[]string{"LOAM_ADMIN_TOKEN=" + e.settings.AdminToken, "LOAM_AGENT_TOKEN=" + e.settings.AgentToken, "LOAM_ORGANIZATION=default"},
		e.Loam, "server", "--data-dir", e.path("server"), "--listen", server.address(), "--external-url", server.url(),
		"--default-engine-version", e.programs.tofuVersion, "--allow-outbound", "127.0.0.0/8", "--allow-outbound", "::1/128")
	if err := e.children.await(ctx, "server", func(ctx context.Context) error {
		_, err := e.callServer(ctx, http.MethodGet, "/readyz", "")
		return err
	}); err != nil {
		return err
	}
	if err := e.writeTrustedCAs(); err != nil {
		return err
	}
	sandboxFlags, err := e.sandboxFlags()
	if err != nil {
		return err
	}
	// The agents share a directory, so that a plan and its apply see the same paths whichever runs them.
	for _, name := range agentNames {
		e.children.start(name,
			[]string{"TFC_AGENT_TOKEN=" + e.settings.AgentToken, "SSL_CERT_FILE=" + e.trustedCAs()},
			append([]string{e.Loam, "agent", "--address", server.url(), "--name", name, "--data-dir", e.path("agents")}, sandboxFlags...)...)
	}
	e.say("loam server at %s", server.url())
	return nil
}

// sandboxFlags let a run write wherever its user may, but for the environment's directory. The demo's part of that is the user's.
func (e *environment) sandboxFlags() ([]string, error) {
	if e.Sandbox && sandbox.Supported() == sandbox.Unsupported {
		e.say("Runs are not sandboxed on this system, so a module can read and change %s.", e.Dir)
		e.Sandbox = false
	}
	if !e.Sandbox {
		return []string{"--sandbox=off"}, nil
	}
	// The flags take lists, in the format of CSV.
	quote := func(path string) string { return `"` + strings.ReplaceAll(path, `"`, `""`) + `"` }
	flags := []string{"--sandbox=on", "--allow-write=/," + quote(e.path("demo")), "--hide=" + quote(e.Dir)}
	return flags, os.MkdirAll(e.path("demo"), 0o700)
}

func (e *environment) startOperator(ctx context.Context) error {
	health := e.settings.Ports.OperatorHealth.address()
	e.children.start("operator",
		[]string{"KUBECONFIG=" + e.Kubeconfig, "TFE_ADDRESS=" + e.settings.Ports.Server.url()},
		e.Loam, "operator", "--ca-file="+e.serverCA(), "--agent-image=loam", "--offering-groups=*", "--metrics-bind-address=0",
		"--health-probe-bind-address="+health, "--leader-elect=false")
	return e.children.await(ctx, "operator", func(ctx context.Context) error {
		_, err := call(ctx, http.MethodGet, "http://"+health+"/readyz", "", nil)
		return err
	})
}

func (e *environment) callServer(ctx context.Context, method, path, token string) ([]byte, error) {
	roots, err := cert.NewPool(e.serverCA())
	if err != nil {
		return nil, err
	}
	return call(ctx, method, e.settings.Ports.Server.url()+path, token, &tls.Config{RootCAs: roots})
}

// call returns the body of a child's answer. It goes through no proxy.
func call(ctx context.Context, method, url, token string, security *tls.Config) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := (&http.Transport{TLSClientConfig: security, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	return io.ReadAll(resp.Body)
}
