package stack

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// fakeCluster returns the settings of a kubernetes provider, but for its token. The server gives each
// token that it accepts back as its platform, so a data source shows how its provider was configured.
func fakeCluster(t *testing.T, accepts func(token string) bool) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !accepts(token) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"gitVersion": "v1.34.0", "platform": token})
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return "host = \"" + server.URL + "\"\ncluster_ca_certificate = <<END\n" + string(ca) + "END\n"
}

const requiredProviders = `
-- providers.tfcomponent.hcl --
required_providers {
  kubernetes = { source = "hashicorp/kubernetes" }
  local      = { source = "hashicorp/local" }
}
`

func TestProviderAliasesAndForEach(t *testing.T) {
	s := newStack(t, requiredProviders+`
-- main.tfcomponent.hcl --
provider "kubernetes" "regions" {
  for_each = toset(["east", "west"])
  config {
    token = each.key
    `+fakeCluster(t, func(string) bool { return true })+`
  }
}
component "pair" {
  source    = "./pair"
  providers = { kubernetes = provider.kubernetes.regions["west"], kubernetes.peer = provider.kubernetes.regions["east"] }
}
output "seen" { value = component.pair.seen }
-- pair/main.tf --
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", configuration_aliases = [kubernetes.peer] }
  }
}
data "kubernetes_server_version" "own" {}
data "kubernetes_server_version" "peer" { provider = kubernetes.peer }
output "seen" { value = [data.kubernetes_server_version.own.platform, data.kubernetes_server_version.peer.platform] }
`)
	require.Equal(t, `["west","east"]`, s.run(planOnly).output("seen"))
}

func TestDestroyConfiguresProvidersWithFreshCredentials(t *testing.T) {
	current := filepath.Join(t.TempDir(), "token")
	cluster := fakeCluster(t, func(token string) bool {
		valid, _ := os.ReadFile(current)
		return token == string(valid)
	})
	s := newStack(t, requiredProviders+`
-- main.tfcomponent.hcl --
provider "local" "main" {}
provider "kubernetes" "main" {
  config {
    token = component.cluster.token
    `+cluster+`
  }
}
component "cluster" {
  source    = "./cluster"
  providers = { local = provider.local.main }
}
component "app" {
  source    = "./app"
  providers = { kubernetes = provider.kubernetes.main }
}
-- cluster/main.tf --
resource "terraform_data" "cluster" { input = "`+current+`" }
data "local_sensitive_file" "token" { filename = terraform_data.cluster.output }
output "token" {
  value     = data.local_sensitive_file.token.content
  sensitive = true
}
-- app/main.tf --
data "kubernetes_server_version" "this" {}
resource "terraform_data" "app" { input = data.kubernetes_server_version.this.version }
`)
	require.NoError(t, os.WriteFile(current, []byte("first-token"), 0o600))
	require.Equal(t, []string{"component.cluster", "component.app"}, s.run(auto).applies())

	require.NoError(t, os.WriteFile(current, []byte("second-token"), 0o600))
	r := s.run(autoDestroy)
	require.Equal(t, "refresh component.cluster", r.began[0])
	require.Equal(t, []string{"component.app", "component.cluster"}, r.applies())
	require.Zero(t, r.Resources())
	require.NotContains(t, r.log.String(), "second-token")
}

func TestTheLockFilePinsEveryComponent(t *testing.T) {
	s := newStack(t, requiredProviders+`
-- main.tfcomponent.hcl --
provider "local" "main" {}
component "a" {
  source    = "./a"
  providers = { local = provider.local.main }
}
-- a/main.tf --
data "local_file" "self" { filename = "${path.module}/main.tf" }
`)
	// The mirror has only a later version.
	for _, registry := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		s.write("-- .terraform.lock.hcl --\nprovider \"" + registry + "/hashicorp/local\" {\n  version = \"2.0.0\"\n}")
		s.fail(planOnly, "2.0.0")
	}
}
