package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

func filesOf(files map[string]string) io.Reader {
	contents := map[string][]byte{}
	for name, text := range files {
		contents[name] = []byte(text)
	}
	return bytes.NewReader(must(tfeclient.Pack(contents, time.Time{})))
}

func moduleID(name string) tfe.RegistryModuleID {
	return tfe.NewPrivateRegistryModuleID(org, name, "aws")
}

// publish creates a version, and returns how its upload went.
func (w *world) publish(name, version string, files map[string]string) error {
	created, err := w.api.RegistryModules.CreateVersion(w.ctx, moduleID(name), tfe.RegistryModuleCreateVersionOptions{Version: &version})
	if err != nil {
		return err
	}
	return w.api.RegistryModules.UploadTarGzip(w.ctx, created.Links["upload"].(string), filesOf(files))
}

func (w *world) versionsOf(name string) (versions []string) {
	for _, v := range must(w.api.RegistryModules.Read(w.ctx, moduleID(name))).VersionStatuses {
		versions = append(versions, strings.TrimSpace(fmt.Sprint(v.Version, " ", v.Status, " ", v.Error)))
	}
	return versions
}

func TestRegistryKeepsEachVersionAsItWasPublished(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		modules := w.api.RegistryModules
		must(modules.Create(w.ctx, org, tfe.RegistryModuleCreateOptions{Name: new("network"), Provider: new("aws")}))
		require.ErrorContains(t,
			failure(modules.Create(w.ctx, org, tfe.RegistryModuleCreateOptions{Name: new("other"), Provider: new("AWS")})), "lower-case")
		module := map[string]string{
			"Readme.md": "\ufeff# Network",
			"main.tf": "variable \"cidr\" {\r\n  type = list(string)\r\n  description = \"Ranges\"\r\n}\r\n" +
				"variable \"size\" { default = 2 }\r\noutput \"id\" { value = 1 }\r\n",
		}
		require.NoError(t, w.publish("network", "v1.9.0", module))
		require.Error(t, w.publish("network", "1.10.0", map[string]string{"main.tf": "\nvariable {"}))
		require.Regexp(t, `^1.10.0 reg_ingress_failed .*main.tf:2`, w.versionsOf("network")[0])
		_, listed := w.send(w.Token, "GET /api/registry/v1/modules/default/network/aws/versions", nil)
		require.NotContains(t, listed, "1.10.0")
		require.NoError(t, w.publish("network", "1.10.0", module))
		require.ErrorContains(t, w.publish("network", "1.10.0", module), "already been taken")
		require.ErrorContains(t, w.publish("network", "1.10", module), "semantic version")
		require.Equal(t, []string{"1.10.0 ok", "1.9.0 ok"}, w.versionsOf("network"))
		require.Equal(t, tfe.RegistryModuleVersionStatusOk, must(modules.ReadVersion(w.ctx, moduleID("network"), "1.9.0")).Status)

		root := must(modules.ReadTerraformRegistryModule(w.ctx, moduleID("network"), "1.9.0")).Root
		require.Equal(t, "# Network", root.Readme)
		require.Equal(t, []tfe.Input{
			{Name: "cidr", Type: "list(string)", Description: "Ranges", Required: true}, {Name: "size", Default: "2"},
		}, root.Inputs)
		require.Equal(t, []tfe.Output{{Name: "id"}}, root.Outputs)
		require.Len(t, must(modules.List(w.ctx, org, &tfe.RegistryModuleListOptions{Search: "net", Provider: "aws"})).Items, 1)

		require.NoError(t, modules.DeleteVersion(w.ctx, moduleID("network"), "1.10.0"))
		require.Equal(t, []string{"1.9.0 ok"}, w.versionsOf("network"))
		require.NoError(t, modules.Delete(w.ctx, org, "network"))
		require.Empty(t, must(modules.List(w.ctx, org, nil)).Items)
	})
}

func TestGitTagsBecomeVersions(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		host := newGitHost(t)
		host.commit("README.md", "Begin")
		host.git("tag", "network-v0.9.0")
		host.commit("modules/network/main.tf", "# One")
		host.git("tag", "--annotate", "--message=One", "network-v1.0.0")
		host.git("tag", "storage-v2.0.0")
		connection := w.connect(host.URL, tfe.ServiceProviderGithub)
		must(w.api.OAuthClients.Update(w.ctx, connection.ID, tfe.OAuthClientUpdateOptions{Secret: new(hookKey)}))
		must(w.api.RegistryModules.CreateWithVCSConnection(w.ctx, tfe.RegistryModuleCreateWithVCSConnectionOptions{
			Name: new("network"), Provider: new("aws"),
			VCSRepo: &tfe.RegistryModuleVCSRepoOptions{
				Identifier: new("team/infra"), DisplayIdentifier: new("team/infra"), OAuthTokenID: &connection.OAuthTokens[0].ID,
				OrganizationName: new(org), SourceDirectory: new("modules/network"), TagPrefix: new("network-"),
			},
		}))
		want := []string{"1.0.0 ok", "0.9.0 reg_ingress_failed the commit has no such directory: modules/network"}
		await := func() {
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				require.Equal(c, want, w.versionsOf("network"))
			}, patience, 20*time.Millisecond)
		}
		await()

		host.commit("modules/network/main.tf", "# Two")
		host.git("tag", "network-1.1.0")
		require.Equal(t, http.StatusNoContent, w.hook(connection, gitHub(hookKey), `{"repository":{"full_name":"Team/Infra"}}`))
		want = append([]string{"1.1.0 ok"}, want...)
		await()
		require.ErrorContains(t, w.publish("network", "2.0.0", nil), "push a tag")
	})
}
