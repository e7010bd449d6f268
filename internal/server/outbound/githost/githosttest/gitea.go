package githosttest

import (
	"context"
	_ "embed"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/test/testtools"
)

//go:embed gitea.ini
var giteaSettings string

// idleHooks runs before each of git's hooks, which all start Gitea's program anew. It ends those in which the program would do nothing:
// the hooks of Gitea's own pushes, and the update hook for a branch.
const idleHooks = `case "$GITEA_INTERNAL_PUSH $0 $1" in
"true "*hooks/*-receive* | "true "*hooks/update* | *"hooks/update refs/heads/"*) exit 0 ;;
esac
`

const giteaPassword = "a password for tests"

// StartGitea starts real Gitea. Its token has only the scopes that loam needs.
func StartGitea(t testing.TB) *Host {
	t.Helper()
	testtools.Slow(t, "Gitea")
	// t.TempDir is closed to other users, and may be too long for a socket's path.
	dir := testtools.Must(os.MkdirTemp("", "gitea"))(t)
	t.Cleanup(func() { os.RemoveAll(dir) })

	h := &Host{Provider: model.Gitea}
	h.listen(t, proxyTo(filepath.Join(dir, "socket")), "/api/v1")
	settings := strings.NewReplacer("$DIR", dir, "$URL", h.URL).Replace(giteaSettings)
	for name, content := range map[string]string{"app.ini": settings, "hooks.sh": idleHooks} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	awaitGitea(t, h.usersURL, runGitea(t, dir))

	site := &giteaSite{owner: signUp(t, h.usersURL, Owner), outsider: signUp(t, h.usersURL, outsider)}
	h.site, h.Token = site, createToken(t, site.owner, "write:repository", "write:issue", "read:user")
	return h
}

func proxyTo(socket string) http.Handler {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost" },
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
}

// runGitea returns a channel that is closed when Gitea has ended.
func runGitea(t testing.TB, dir string) <-chan struct{} {
	cmd := exec.Command(testtools.Program(t, "gitea"), "web", "--work-path", dir, "--config", filepath.Join(dir, "app.ini"))
	output := testtools.Must(os.Create(filepath.Join(dir, "output")))(t)
	defer output.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=git", "GOGC=400", "BASH_ENV=" + filepath.Join(dir, "hooks.sh")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		dropRoot(t, cmd)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by being killed.
		close(ended)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It may have ended.
		<-ended
		if t.Failed() {
			t.Logf("Gitea said:\n%s", testtools.Must(os.ReadFile(output.Name()))(t))
		}
	})
	return ended
}

// dropRoot has the command run as nobody, since Gitea refuses root. That user may not be able to enter the checkout.
func dropRoot(t testing.TB, cmd *exec.Cmd) {
	const nobody = 65534
	installed := testtools.Must(filepath.EvalSymlinks(cmd.Path))(t)
	cmd.Path = filepath.Join(cmd.Dir, "gitea")
	cmd.Args[0] = cmd.Path
	if os.Link(installed, cmd.Path) != nil {
		testtools.Must(exec.Command("cp", installed, cmd.Path).Output())(t)
	}
	for _, path := range []string{cmd.Dir, filepath.Join(cmd.Dir, "app.ini")} {
		if err := os.Chown(path, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
}

func awaitGitea(t testing.TB, address string, ended <-chan struct{}) {
	deadline := time.After(2 * time.Minute)
	for {
		answer := testtools.Must(http.Get(address + "/api/v1/version"))(t) //nolint:bodyclose // The next line closes it.
		answer.Body.Close()
		if answer.StatusCode == http.StatusOK {
			return
		}
		select {
		case <-ended:
			t.Fatal("Gitea ended as it started")
		case <-deadline:
			t.Fatal("Gitea did not start")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// signUp uses the form, which is quicker than starting Gitea's command line.
func signUp(t testing.TB, address, user string) *gitea.Client {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.PostForm(address+"/user/sign_up", url.Values{
		"user_name": {user}, "email": {user + "@example.com"}, "password": {giteaPassword}, "retype": {giteaPassword},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusSeeOther {
		t.Fatalf("signing up as %s: %s", user, answer.Status)
	}
	return testtools.Must(gitea.NewClient(address, gitea.SetBasicAuth(user, giteaPassword)))(t)
}

func createToken(t testing.TB, user *gitea.Client, scopes ...gitea.AccessTokenScope) string {
	token, _, err := user.CreateAccessToken(gitea.CreateAccessTokenOption{Name: "loam", Scopes: scopes})
	return testtools.Must(token, err)(t).Token
}
