package migrate_test

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	ot "github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/test/testtools"
)

func TestMain(m *testing.M) { ot.Main(m) }

// shell runs the real command, in a directory of its own and with no variables but its own.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) *shell {
	dir := t.TempDir()
	return &shell{t, dir, append(env, "HOME="+dir)}
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), testtools.Must(os.Executable())(s.t), append([]string{"migrate"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run returns both streams of a command that must end with a status.
func (s *shell) run(status int, stdin string, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput()
	require.Equal(s.t, status, cmd.ProcessState.ExitCode(), "%s", out)
	return string(out)
}

// killAt sends SIGKILL as soon as the command prints a line that begins with a text.
func (s *shell) killAt(prefix string, args ...string) {
	s.t.Helper()
	cmd := s.command(args...)
	lines := bufio.NewScanner(testtools.Must(cmd.StdoutPipe())(s.t))
	cmd.Stderr = s.t.Output()
	require.NoError(s.t, cmd.Start())
	for lines.Scan() && !strings.HasPrefix(lines.Text(), prefix) {
	}
	_ = cmd.Process.Kill()
	require.True(s.t, strings.HasPrefix(lines.Text(), prefix), "it never printed %q: %v", prefix, cmd.Wait())
}

// volatile is what differs between two attempts at one write.
var volatile = regexp.MustCompile(`"(resourceVersion|generation|observedGeneration|time)":[^,}]*`)

// killAfterEachWrite runs the command again and again until it succeeds. A proxy kills it once the cluster has
// carried out a write that no earlier attempt made, before the answer reaches it. It returns the number of kills.
func (s *shell) killAfterEachWrite(cluster *rest.Config, args ...string) (kills int) {
	s.t.Helper()
	var (
		mu      sync.Mutex
		process *os.Process
		seen    = map[string]bool{}
	)
	target := testtools.Must(url.Parse(cluster.Host))(s.t)
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
		}, Transport: testtools.Must(rest.TransportFor(cluster))(s.t), ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		write := r.Method + r.URL.Path + volatile.ReplaceAllString(string(body), "")
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || seen[write] {
			forward.ServeHTTP(w, r)
			return
		}
		seen[write] = true
		forward.ServeHTTP(httptest.NewRecorder(), r)
		assert.NoError(s.t, process.Kill())
	}))
	defer proxy.Close()
	kubeconfig := filepath.Join(s.dir, "proxied")
	require.NoError(s.t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: proxy.URL}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, kubeconfig))

	for ; ; kills++ {
		require.Less(s.t, kills, 100, "it makes no progress")
		var out bytes.Buffer
		cmd := s.command(append(args, "--kubeconfig", kubeconfig)...)
		cmd.Stdout, cmd.Stderr = &out, &out
		mu.Lock()
		err := cmd.Start()
		process = cmd.Process
		mu.Unlock()
		require.NoError(s.t, err)
		if err = cmd.Wait(); err == nil {
			return kills
		}
		require.EqualError(s.t, err, "signal: killed", "%s", &out)
	}
}

// state returns a workspace's current state.
func state(t *testing.T, api *tfe.Client, id string) string {
	t.Helper()
	version := testtools.Must(api.StateVersions.ReadCurrent(t.Context(), id))(t)
	return string(testtools.Must(api.StateVersions.Download(t.Context(), version.DownloadURL))(t))
}

func variables(t *testing.T, api *tfe.Client, id string) map[string]*tfe.Variable {
	t.Helper()
	all := map[string]*tfe.Variable{}
	for _, v := range testtools.Must(api.Variables.List(t.Context(), id, nil))(t).Items {
		all[v.Key] = v
	}
	return all
}

func setVariable(t *testing.T, api *tfe.Client, id string, category tfe.CategoryType, key, value string, sensitive bool) *tfe.Variable {
	t.Helper()
	return testtools.Must(api.Variables.Create(t.Context(), id,
		tfe.VariableCreateOptions{Key: &key, Value: &value, Category: &category, Sensitive: &sensitive}))(t)
}
