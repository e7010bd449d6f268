package runnertest

import (
	"archive/zip"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Registry starts a stand-in that speaks the module registry protocol, with one module in the versions 1.0.0,
// 1.2.0 and 2.0.0. It returns that module's address, and the environment variable with which an engine trusts it.
func Registry(t testing.TB, mainTF func(version string) string) (address, trust string) {
	routes := http.NewServeMux()
	routes.HandleFunc("/.well-known/terraform.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"modules.v1":"/modules/"}`)
	})
	routes.HandleFunc("/modules/acme/versioned/any/versions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"modules":[{"versions":[{"version":"1.0.0"},{"version":"1.2.0"},{"version":"2.0.0"}]}]}`)
	})
	routes.HandleFunc("/modules/acme/versioned/any/{version}/download", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Terraform-Get", "/packages/"+r.PathValue("version")+"/module.zip")
		w.WriteHeader(http.StatusNoContent)
	})
	routes.HandleFunc("/packages/{version}/module.zip", func(w http.ResponseWriter, r *http.Request) {
		files := zip.NewWriter(w)
		defer files.Close()
		module, _ := files.Create("main.tf")
		fmt.Fprint(module, mainTF(r.PathValue("version")))
	})
	registry := httptest.NewTLSServer(routes)
	t.Cleanup(registry.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: registry.Certificate().Raw}), 0o600))
	return registry.Listener.Addr().String() + "/acme/versioned/any", "SSL_CERT_FILE=" + ca
}
