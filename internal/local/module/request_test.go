package module

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestValuesReachTheModuleAsTheyAre(t *testing.T) {
	p := newProject(t, `
-- main.tf --
variable "text" {}
variable "mode" { type = number }
variable "shape" { type = any }
variable "list" { type = list(string) }
variable "filed" {}
variable "env" {}
output "all" { value = [var.text, var.mode, var.shape, var.list, var.filed, var.env, var.flag] }
variable "flag" {}
-- a.tfvars --
filed = "file"
text  = "loses"
-- loam.yaml --
varFiles: [a.tfvars]
variables: {text: '${x}"%{y}', mode: 0644, shape: {for: '${x}', x y: [1, null]}, list: [loses], spare: 1}
env: {TF_VAR_env: env}
flags: {plan: [-var=flag=flag]}
`)
	p.Vars = []string{`list=["a"]`}
	require.Equal(t, applied{outputs: map[string]string{"all": `["${x}\"%{y}",644,{"for":"${x}","xy":[1,null]},["a"],"file","env","flag"]`}},
		p.apply())
	require.Contains(t, p.log.String(), `a value is set for "spare"`)
	p.Vars = []string{"txet=a"}
	require.ErrorContains(t, p.init(), "--var: txet: the module has no such variable; it has: env, filed")
}

// The server stands in for a cluster, and answers with the token that it was shown.
func TestProviderSettings(t *testing.T) {
	cluster := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"a"},"data":{"seen":%q}}`, r.Header.Get("Authorization"))
	}))
	t.Cleanup(cluster.Close)
	p := newProject(t, fmt.Sprintf(`
-- main.tf --
provider "kubernetes" {
  host     = %[1]q
  insecure = true
  token    = "the module's"
}
data "kubernetes_config_map_v1" "default" {
  metadata { name = "a" }
}
data "kubernetes_config_map_v1" "other" {
  provider = kubernetes.other
  metadata { name = "a" }
}
output "seen" { value = [data.kubernetes_config_map_v1.default.data.seen, data.kubernetes_config_map_v1.other.data.seen] }
-- loam.yaml --
providers:
  kubernetes: {token: '${first}'}
  kubernetes.other: {host: %[1]q, insecure: true, token: second}
`, cluster.URL))
	require.Equal(t, `["Bearer${first}","Bearersecond"]`, p.apply().outputs["seen"])
	require.NotContains(t, p.log.String(), "second")
}
