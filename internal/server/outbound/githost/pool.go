package githost

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/utils/lru"

	"github.com/loam-iac/loam/internal/server/model"
)

const (
	cacheBytes        = 64 << 20
	mostInstallations = 10_000
)

// Pool keeps what outlasts a look at a repository: ETags, rate limits and an App's tokens.
type Pool struct {
	client  *http.Client
	now     func() time.Time
	answers *answerCache
	pauses  *pauses
	// installations has an *installationToken for each account of an App.
	installations *lru.Cache
}

// NewPool makes every request with the client.
func NewPool(client *http.Client) *Pool {
	return &Pool{
		client: client, now: time.Now,
		answers: newAnswerCache(cacheBytes), pauses: &pauses{until: map[account]time.Time{}}, installations: lru.New(mostInstallations),
	}
}

// Open sends nothing. The connection must have an API.
func (p *Pool) Open(connection model.ConnectionSettings, keys model.ConnectionKeySettings, repository string) (Host, error) {
	root, path := strings.TrimRight(connection.APIRoot, "/"), model.RepositoryName(repository)
	through := &transport{
		pool: p, account: accountOf(root, connection.Token), credential: fixedToken(connection.Token), webhookSecret: keys.WebhookSecret,
	}
	owner, name, _ := strings.Cut(path, "/")
	switch {
	case !connection.HasAPI():
		return nil, errors.New("the service-provider git has no API")
	case connection.GitLab():
		return openGitLab(through, root, path)
	case owner == "" || name == "" || strings.Contains(name, "/"):
		return nil, fmt.Errorf("the identifier %q must have the form owner/name on %s", repository, connection.Provider)
	case !connection.GitHub():
		return openGitea(through, root, owner, name), nil
	case connection.AppID == 0:
		return openGitHub(through, root, owner, name, 0)
	}
	// An App is installed once for each owner, and each installation has its own rate limit.
	app := app{id: connection.AppID, key: keys.AppKey, now: p.now}
	asApp := &transport{pool: p, account: accountOf(root, fmt.Sprint(app.id), app.key), credential: app}
	through.account = accountOf(root, fmt.Sprint(app.id), app.key, strings.ToLower(owner))
	api, err := gitHubClient(asApp, root)
	if err != nil {
		return nil, err
	}
	through.credential = &installation{pool: p, account: through.account, api: api, owner: owner, name: name}
	return openGitHub(through, root, owner, name, app.id)
}

// account stands for a credential at a host. What is kept under it can be reached only with that credential.
type account [sha256.Size]byte

func accountOf(parts ...string) account { return sha256.Sum256(fmt.Appendf(nil, "%q", parts)) }
