package promises_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/format/archive"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server"
	"github.com/loam-iac/loam/internal/server/servertest"
	"github.com/loam-iac/loam/internal/server/store/storetest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachRelease unpacks, for a test of its own, each archive that write.sh made.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	packed := must(filepath.Glob("testdata/*.tar.gz"))
	require.NotEmpty(t, packed)
	for _, path := range packed {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".tar.gz"), func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, archive.Untar(bytes.NewReader(must(os.ReadFile(path))), dir, archive.Limits{Bytes: 10 << 20, Entries: 1000}))
			test(t, dir)
		})
	}
}

func TestStoredDatabasesOpenWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		requireWhole(t, dir, func(o *server.Options) { o.DataDir = filepath.Join(dir, "server") })
	})
}

func TestStoredDatabasesMoveIntoABucket(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		bucket := storetest.NewBucket(t)
		inBucket := func(o *server.Options) { o.DataDir, o.BlobStore = filepath.Join(dir, "server"), bucket.Address() }
		moving := servertest.Start(t, inBucket)
		require.Eventually(t, func() bool {
			response, err := moving.HTTP.Get(moving.URL + "/metrics")
			require.NoError(t, err)
			defer response.Body.Close()
			return strings.Contains(string(must(io.ReadAll(response.Body))), "\nloam_server_blobs_to_move 0\n")
		}, time.Minute, 20*time.Millisecond)
		moving.Stop()
		require.NotEmpty(t, bucket.Objects(t))
		requireWhole(t, dir, inBucket)
	})
}

func TestStoredBackupsRestoreIntoPostgreSQL(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		options := server.Options{DataDir: filepath.Join(dir, "server"), Logger: slog.Default()}
		backup := bytes.NewBuffer(must(os.ReadFile(filepath.Join(dir, "loam.backup"))))
		options.Database = storetest.Postgres(t)
		must(server.Restore(t.Context(), options, backup))
		requireWhole(t, dir, func(o *server.Options) { o.DataDir, o.Database = options.DataDir, options.Database })
	})
}

func requireWhole(t *testing.T, dir string, database func(*server.Options)) {
	s, ctx := servertest.Start(t, database), t.Context()
	api := s.ClientWith(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "team-token"))))))
	workspace := must(api.Workspaces.Read(ctx, "default", "web"))
	state := must(api.StateVersions.ReadCurrent(ctx, workspace.ID))
	require.JSONEq(t, string(must(os.ReadFile(filepath.Join(dir, "state.json")))),
		string(must(api.StateVersions.Download(ctx, state.DownloadURL))))
	require.Equal(t, "kept", must(api.StateVersionOutputs.ReadCurrent(ctx, workspace.ID)).Items[0].Value)
	run := must(api.Runs.Read(ctx, workspace.CurrentRun.ID))
	require.Contains(t, string(must(io.ReadAll(must(api.Applies.Logs(ctx, run.Apply.ID))))), "Apply complete!")
	require.Contains(t, string(must(api.Plans.ReadJSONOutput(ctx, run.Plan.ID))), "hunter2")
	require.NotEmpty(t, must(api.ConfigurationVersions.Download(ctx, run.ConfigurationVersion.ID)))
	require.True(t, must(api.Variables.List(ctx, workspace.ID, nil)).Items[0].Sensitive)
	require.Equal(t, "dev@example.com", must(api.OrganizationMemberships.List(ctx, "default", nil)).Items[0].Email)
	must(api.OAuthClients.Update(ctx, must(api.OAuthClients.List(ctx, "default", nil)).Items[0].ID,
		tfe.OAuthClientUpdateOptions{Name: new("renamed")}))
	require.Equal(t, tfe.RunPlanQueued, must(api.Runs.Create(ctx, tfe.RunCreateOptions{Workspace: workspace})).Status)

	stack := must(api.Stacks.List(ctx, "default", nil)).Items[0]
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, s.URL+loamapi.Prefix+"/stacks/"+stack.ID+"/outputs", nil))
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := s.HTTP.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Contains(t, string(must(io.ReadAll(response.Body))), `"kept"`)
}

func TestStoredDirectoriesPlanNoChange(t *testing.T) {
	loam := testtools.BuildLoam(t)
	eachRelease(t, func(t *testing.T, dir string) {
		for _, kept := range must(filepath.Glob(filepath.Join(dir, "*", ".loam"))) {
			run := func(args ...string) string {
				cmd := exec.Command(loam, append([]string{filepath.Base(filepath.Dir(kept))}, args...)...)
				cmd.Dir = filepath.Dir(kept)
				cmd.Env = []string{"PATH=" + filepath.Dir(testtools.Program(t, "tofu")), "HOME=" + dir, "LOAM_TOOL_DOWNLOADS=off"}
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
				return string(out)
			}
			require.Contains(t, run("outputs"), "kept")
			run("plan", "--detailed-exitcode")
		}
	})
}
