package source

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/test/testtools"
)

// history is a repository whose first commit has the tag v1, and whose second is the head of main.
type history struct{ dir, first, second string }

func newHistory(t *testing.T) history {
	h := history{dir: filepath.Join(t.TempDir(), "modules.git")}
	script := `set -e
		git init -q -b main "$0"; cd "$0"; git config user.name test; git config user.email test@example.com
		mkdir -p modules/db escaping huge docs dir.tf
		echo first >main.tf; echo hidden >.hidden.tf; echo text >docs/README.md; echo below >dir.tf/main.tf
		echo db >modules/db/main.tofu; ln -s ../../main.tf modules/db/shared.tf; ln -s nowhere modules/db/dangling.tf; ln -s modules/db db
		ln -s ../../outside.tf escaping/main.tf; echo outside >../outside.tf
		head -c 9000000 /dev/zero >huge/main.tf
		git add .; git commit -qm first; git tag -am v1 v1; git rev-parse HEAD
		echo second >main.tf; git commit -qam second; git rev-parse HEAD`
	cmd := exec.Command("sh", "-c", script, h.dir)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	h.first, h.second, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	return h
}

func (h history) handler(t *testing.T) http.Handler {
	return &cgi.Handler{
		Path: testtools.Must(exec.LookPath("git"))(t), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(h.dir), "GIT_HTTP_EXPORT_ALL=1"},
	}
}

func fetch(t *testing.T, source string, secret map[string][]byte) (*Module, error) {
	return Fetch(t.Context(), v1alpha2.ModuleSource{Source: source}, Options{GitSecret: secret})
}

func requireInvalid(t *testing.T, err error, message string) {
	t.Helper()
	require.ErrorContains(t, err, message)
	require.ErrorAs(t, err, new(*InvalidError))
}

func requireTemporary(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorAs(t, err, new(*InvalidError))
}

func TestGitRefIsPinnedToItsCommit(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	base := "git::file://" + h.dir
	for query, want := range map[string]struct{ text, commit, label string }{
		"":                    {"second\n", h.second, h.second[:7]},
		"?ref=main":           {"second\n", h.second, "main (" + h.second[:7] + ")"},
		"?depth=1&ref=v1":     {"first\n", h.first, "v1 (" + h.first[:7] + ")"},
		"?ref=" + h.first:     {"first\n", h.first, h.first[:7]},
		"?ref=" + h.first[:9]: {"first\n", h.first, h.first[:7]},
	} {
		module, err := fetch(t, base+query, nil)
		require.NoError(t, err, query)
		assert.Equal(t, &Module{
			Files: map[string][]byte{"main.tf": []byte(want.text)}, Label: want.label,
			Exact: v1alpha2.ModuleSource{Source: base + "?ref=" + want.commit},
		}, module, query)
	}

	for _, dir := range []string{"modules/db", "db"} {
		module, err := fetch(t, base+"//"+dir+"?ref=v1", nil)
		require.NoError(t, err)
		assert.Equal(t, map[string][]byte{"main.tofu": []byte("db\n"), "shared.tf": []byte("first\n")}, module.Files)
		assert.Equal(t, base+"//"+dir+"?ref="+h.first, module.Exact.Source)
	}

	for suffix, message := range map[string]string{
		"?ref=v9":                         `no branch, tag or commit "v9"`,
		"?ref=" + strings.Repeat("a", 40): "no branch, tag or commit",
		"//nothing":                       "has no directory nothing",
		"//docs":                          "docs has no .tf or .tofu files",
		"//escaping":                      "main.tf is a link that leads out of the repository",
		"//huge":                          "larger than 8 MiB",
		"-gone":                           "there is no such repository",
	} {
		_, err := fetch(t, base+suffix, nil)
		requireInvalid(t, err, message)
	}
}

func TestGitPasswordReachesOnlyItsHost(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	const password = `pa$s "word'`
	backend := h.handler(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, given, _ := r.BasicAuth(); {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
		case user != "reader" || given != password:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/broken"):
			http.Error(w, "no luck with "+given, http.StatusBadGateway)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	defer host.Close()
	secret := map[string][]byte{"username": []byte("reader"), "password": []byte(password + "\n")}
	source := "git::" + host.URL + "/modules.git"

	module, err := fetch(t, source, secret)
	require.NoError(t, err)
	assert.Equal(t, source+"?ref="+h.second, module.Exact.Source)
	_, err = fetch(t, strings.Replace(source, "//", "//reader:pa$s%20%22word'@", 1), nil)
	require.NoError(t, err)

	_, err = fetch(t, strings.Replace(source, "//", "//reader:mistaken@", 1), nil)
	requireInvalid(t, err, "refused the credentials")
	assert.NotContains(t, err.Error(), "mistaken")
	_, err = fetch(t, "git::"+host.URL+"/moved.git", secret)
	requireInvalid(t, err, "needs credentials")
	_, err = fetch(t, source, map[string][]byte{"token": []byte("x")})
	requireInvalid(t, err, "needs username and password; it has: token")
	_, err = fetch(t, "git::"+host.URL+"/broken.git", secret)
	requireTemporary(t, err)
	assert.Contains(t, err.Error(), "no luck with ***")
}

func TestGitStopsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer host.Close()
	_, err := Fetch(ctx, v1alpha2.ModuleSource{Source: "git::" + host.URL + "/modules.git"}, Options{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestGitOverSSHChecksBothKeys(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	hostKey, _ := newKey(t)
	userKey, userPEM := newKey(t)
	strangerKey, strangerPEM := newKey(t)
	at := serveSSH(t, h.dir, hostKey, userKey.PublicKey())
	secret := func(key []byte, known ssh.Signer) map[string][]byte {
		return map[string][]byte{"ssh-privatekey": key, "known_hosts": []byte(knownhosts.Line([]string{at}, known.PublicKey()))}
	}
	source := "git::ssh://git@" + at + "/modules.git?ref=v1"

	module, err := fetch(t, source, secret(userPEM, hostKey))
	require.NoError(t, err)
	assert.Equal(t, "first\n", string(module.Files["main.tf"]))
	_, err = fetch(t, source, secret(strangerPEM, hostKey))
	requireInvalid(t, err, "refused the credentials")
	_, err = fetch(t, source, secret(userPEM, strangerKey))
	requireInvalid(t, err, "not in known_hosts")
}

func newKey(t *testing.T) (ssh.Signer, []byte) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return testtools.Must(ssh.NewSignerFromKey(key))(t), pem.EncodeToMemory(testtools.Must(ssh.MarshalPrivateKey(key, ""))(t))
}

// serveSSH answers any command of one user with the repository.
func serveSSH(t *testing.T, dir string, hostKey ssh.Signer, user ssh.PublicKey) string {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if ssh.FingerprintSHA256(key) != ssh.FingerprintSHA256(user) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(hostKey)
	listener := testtools.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			if _, channels, requests, err := ssh.NewServerConn(connection, config); err == nil {
				go ssh.DiscardRequests(requests)
				for offered := range channels {
					assert.NoError(t, uploadPack(offered, dir))
				}
			}
		}
	}()
	return listener.Addr().String()
}

func uploadPack(offered ssh.NewChannel, dir string) error {
	channel, requests, err := offered.Accept()
	if err != nil {
		return err
	}
	defer channel.Close()
	for request := range requests {
		if err := request.Reply(true, nil); err != nil {
			return err
		}
		if request.Type == "exec" {
			break
		}
	}
	cmd := exec.Command("git", "upload-pack", dir)
	cmd.Stdout = channel
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(input, channel) }() // It ends with the channel.
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("upload-pack: %w", err)
	}
	_, err = channel.SendRequest("exit-status", false, make([]byte, 4))
	return err
}
