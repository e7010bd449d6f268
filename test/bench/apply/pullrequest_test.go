//go:build bench

package apply_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/server/outbound/githost/githosttest"
	"github.com/loam-iac/loam/test/testtools"
)

// follow has workspaces follow a repository, each in the directory of its number.
func (r rig) follow(host *githosttest.Host, repository *githosttest.Repository, workspaces int) {
	roots, ctx := testtools.Must(cert.NewPool(r.getenv("SSL_CERT_FILE")))(r.b), r.b.Context()
	api := testtools.Must(tfe.NewClient(&tfe.Config{
		Address: r.getenv("TFE_ADDRESS"), Token: r.getenv("TFE_TOKEN"),
		HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}))(r.b)
	connection := testtools.Must(api.OAuthClients.Create(ctx, "default", tfe.OAuthClientCreateOptions{
		ServiceProvider: new(tfe.ServiceProviderType(host.Provider)), HTTPURL: &host.URL, APIURL: &host.APIURL, OAuthToken: &host.Token,
	}))(r.b)
	var last *tfe.Workspace
	for n := range workspaces {
		last = testtools.Must(api.Workspaces.Create(ctx, "default", tfe.WorkspaceCreateOptions{
			Name: new(fmt.Sprint("w", n)), WorkingDirectory: new(fmt.Sprint(n)),
			VCSRepo: &tfe.VCSRepoOptions{Identifier: &repository.Identifier, OAuthTokenID: &connection.OAuthTokens[0].ID},
		}))(r.b)
	}
	require.Eventually(r.b, func() bool {
		return testtools.Must(api.Workspaces.ReadByID(ctx, last.ID))(r.b).CurrentConfigurationVersion != nil && len(repository.Hooks()) > 0
	}, runnertest.Patience, runnertest.Tick)
}

// BenchmarkPushToComment times from the end of git push, on real Gitea.
func BenchmarkPushToComment(b *testing.B) {
	for _, workspaces := range []int{1, 1000} {
		b.Run(fmt.Sprint(workspaces, "-workspaces"), func(b *testing.B) {
			r, host := startDev(b), githosttest.StartGitea(b)
			repository := host.CreateRepository(b, "infra", githosttest.Private)
			repository.Commit(map[string]string{"0/main.tf": module})
			repository.Push()
			r.follow(host, repository, workspaces)
			repository.Branch("change", "main")
			number, samples := 0, map[string][]float64{}
			for i := range 12 {
				dir, began := r.moduleDir(), time.Now()
				r.run(dir, "", "tofu", "init", "-plugin-dir="+testtools.ProviderMirror(b))
				r.run(dir, "", "tofu", "plan")
				bare := time.Since(began)

				sha := repository.Commit(map[string]string{"0/main.tf": fmt.Sprint(module, "# ", i)})
				host.TakeCounts()
				repository.Push()
				if began = time.Now(); i == 0 {
					number = repository.Open("change", "main")
				}
				require.Eventually(b, func() bool {
					comment := strings.Join(repository.Comments(number), "")
					return strings.Contains(comment, sha[:7]) && strings.Contains(comment, "1 to add")
				}, runnertest.Patience, 50*time.Millisecond)
				whole := time.Since(began)
				time.Sleep(time.Second)
				for name, value := range map[string]float64{
					"bare-ms": float64(bare.Milliseconds()), "loam-ms": float64(whole.Milliseconds()),
					"of-budget": whole.Seconds() / (bare.Seconds() + 1), "fetches": float64(host.TakeCounts().Fetches),
				} {
					if i > 0 {
						samples[name] = append(samples[name], value)
					}
				}
			}
			reportMedians(b, samples)
		})
	}
}
