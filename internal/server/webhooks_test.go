package server_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// A signer proves a webhook as one of the hosts does.
type signer func(header http.Header, body string)

func gitHub(secret string) signer {
	return func(header http.Header, body string) {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
}

func gitLab(secret string) signer {
	return func(header http.Header, _ string) { header.Set("X-Gitlab-Token", secret) }
}

func (w *world) hook(connection *tfe.OAuthClient, sign signer, body string) int {
	request := must(http.NewRequestWithContext(w.ctx, http.MethodPost, connection.CallbackURL, strings.NewReader(body)))
	sign(request.Header, body)
	response, err := w.HTTP.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// sshHost serves a gitHost's repository with the real git, to the holder of one key.
type sshHost struct {
	address    string
	privateKey string
	hostKey    atomic.Value
}

func (h *sshHost) newHostKey() {
	_, key, _ := ed25519.GenerateKey(nil)
	h.hostKey.Store(must(ssh.NewSignerFromKey(key)))
}

func newSSHHost(t *testing.T, repository *gitHost) *sshHost {
	public, private, _ := ed25519.GenerateKey(nil)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	h := &sshHost{
		address: "ssh://git@" + listener.Addr().String(), privateKey: string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, "")))),
	}
	h.newHostKey()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
				if !bytes.Equal(key.Marshal(), must(ssh.NewPublicKey(public)).Marshal()) {
					return nil, errors.New("another key")
				}
				return nil, nil
			}}
			config.AddHostKey(h.hostKey.Load().(ssh.Signer))
			go serveUploadPack(conn, config, repository.dir)
		}
	}()
	return h
}

// lfsAnswerFile holds, in a repository's directory, what its SSH host answers to git-lfs-authenticate.
const lfsAnswerFile = "lfs-answer.json"

func serveUploadPack(conn net.Conn, config *ssh.ServerConfig, dir string) {
	defer conn.Close()
	_, sessions, others, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(others)
	for offered := range sessions {
		session, requests, _ := offered.Accept()
		for request := range requests {
			_ = request.Reply(true, nil)
			if request.Type == "exec" && strings.HasSuffix(string(request.Payload), "git-lfs-authenticate 'team/infra.git' download") {
				answer, _ := os.ReadFile(filepath.Join(dir, lfsAnswerFile))
				_, _ = session.Write(answer)
				_, _ = session.SendRequest("exit-status", false, []byte{0, 0, 0, 0})
				session.Close()
			}
			if request.Type == "exec" && strings.HasSuffix(string(request.Payload), "git-upload-pack '/team/infra.git'") {
				cmd := exec.Command("git", "upload-pack", dir)
				cmd.Env, cmd.Stdout = append(os.Environ(), "GIT_PROTOCOL=version=2"), session
				input := must(cmd.StdinPipe())
				go func() { _, _ = io.Copy(input, session); input.Close() }()
				_ = cmd.Run()
				_, _ = session.SendRequest("exit-status", false, []byte{0, 0, 0, 0})
				session.Close()
			}
		}
	}
}

func (w *world) awaitProblem(workspace *tfe.Workspace, says string) {
	require.Eventually(w.t, func() bool {
		_, answer := w.send(w.Token, "GET /api/v2/workspaces/"+workspace.ID, nil)
		return strings.Contains(answer, says)
	}, patience, 20*time.Millisecond, says)
}

func TestSignedWebhooksMoveAWorkspaceOnAnSSHHost(t *testing.T) {
	contract(t, func(t *testing.T, w *world) {
		repository := newGitHost(t)
		host, first := newSSHHost(t, repository), repository.commit("network/main.tf", "Add the network")
		connection := w.connect(host.address, "git")
		pasted := strings.ReplaceAll(strings.TrimSpace(host.privateKey), "\n", "\r\n")
		require.True(t, must(w.api.OAuthTokens.Update(w.ctx, connection.OAuthTokens[0].ID,
			tfe.OAuthTokenUpdateOptions{PrivateSSHKey: &pasted})).HasSSHKey)
		workspace, agent := w.follow(connection, "network", "trunk"), w.agent()
		next := func() *tfe.IngressAttributes {
			plan := agent.start()
			defer plan.finish(agentproto.Succeeded)
			options := &tfe.ConfigurationVersionReadOptions{Include: []tfe.ConfigVerIncludeOpt{tfe.ConfigVerIngressAttributes}}
			commit := must(w.api.ConfigurationVersions.ReadWithOptions(w.ctx, plan.ConfigurationVersionID, options)).IngressAttributes
			require.Equal(t, commit.IsPullRequest, plan.Options.PlanOnly)
			return commit
		}
		require.Equal(t, first, next().CommitSHA)

		const push = `{"repository":{"full_name":"team/infra"}}`
		require.Equal(t, http.StatusUnauthorized, w.hook(connection, gitLab(""), push), "a client without a secret")
		require.Empty(t, must(w.api.OAuthClients.Update(w.ctx, connection.ID, tfe.OAuthClientUpdateOptions{Secret: new(hookKey)})).Secret)
		second := repository.commit("network/main.tf", "Widen the network")
		require.Equal(t, http.StatusUnauthorized, w.hook(connection, gitHub("guessed"), push))
		require.Equal(t, http.StatusUnauthorized, w.hook(connection, gitLab("guessed"), push))
		require.Equal(t, http.StatusBadRequest, w.hook(connection, gitHub(hookKey), "payload=form"))
		require.Equal(t, http.StatusNoContent, w.hook(connection, gitHub(hookKey), push))
		require.Equal(t, second, next().CommitSHA)
		require.Len(t, must(w.api.Runs.List(w.ctx, workspace.ID, &tfe.RunListOptions{Commit: second[:7]})).Items, 1)

		side := &gitHost{t: t, dir: t.TempDir()}
		repository.git("worktree", "add", "-b", "own", side.dir)
		const pull = `{"repository":{"full_name":"team/infra"},"pull_request":{"state":"open","number":%d,"base":{"ref":"trunk"},` +
			`"head":{"sha":%q,"repo":{"full_name":%q}}}}`
		w.hook(connection, gitHub(hookKey), fmt.Sprintf(pull, 1, side.commit("network/fork.tf", "From a fork"), "fork/infra"))
		w.hook(connection, gitHub(hookKey), fmt.Sprintf(pull, 2, side.commit("network/own.tf", "From a branch"), "team/infra"))
		require.Equal(t, 2, next().PullRequestNumber)
		w.hook(connection, gitLab(hookKey),
			fmt.Sprintf(`{"object_kind":"merge_request","project":{"path_with_namespace":"team/infra"},"object_attributes":`+
				`{"state":"opened","iid":3,"target_branch":"trunk","source_project_id":1,"target_project_id":1,"last_commit":{"id":%q}}}`,
				side.commit("network/own.tf", "Again")))
		require.Equal(t, 3, next().PullRequestNumber)

		host.newHostKey()
		w.hook(connection, gitHub(hookKey), push)
		w.awaitProblem(workspace, "the host's key is not the one")
		require.Len(t, must(w.api.ConfigurationVersions.List(w.ctx, workspace.ID, nil)).Items, 4)
	})
}

func TestGitAddressesAreOnlyHTTPAndSSH(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, address := range []string{
		"file:///srv/git", "ext::true", "/srv/git", "git@example.com:team", "ssh://-oProxyCommand=true@example.com", "ssh://git@-example.com",
	} {
		_, err := w.api.OAuthClients.Create(w.ctx, org, tfe.OAuthClientCreateOptions{
			ServiceProvider: new(tfe.ServiceProviderType("git")), HTTPURL: &address, APIURL: &address, OAuthToken: new(gitToken),
		})
		require.ErrorContains(t, err, "http-url must", address)
	}
}
