package fault

import (
	"crypto/rand"
	"crypto/tls"
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/operator"
	"github.com/loam-iac/loam/internal/operator/operatortest"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

const (
	lease = 3 * time.Second
	// patience bounds every wait. What takes longer is stuck.
	patience = 3 * time.Minute

	adminToken = "administrator"
	agentToken = "agent-token"
)

type database string

const (
	postgres database = "PostgreSQL"
	sqlite   database = "SQLite"
)

// site is one installation of loam, which serves one round after another. Sites share only the cluster.
//
//	cluster ◄─link─ operator ─link─┬─► front ─► servers ─link─► PostgreSQL
//	                   agent ─link─┘            └─► bucket
type site struct {
	operator, agent *process
	servers         []*process
	front           *front
	postgres        *storetest.Server
	bucket          *bucket
	// spare is an agent that no fault aims at. Only some rounds start it.
	spare    *process
	spareDir string

	links                                              []*link
	operatorLink, agentLink, clusterLink, databaseLink *link
	agentDisk, serverDisk                              *disk

	// These clients pass through no link.
	kube client.Client
	api  *tfe.Client
	http *http.Client
}

func newSite(t *testing.T, cluster *envtest.Environment, db database) *site {
	s := &site{agentDisk: newDisk(t), spareDir: t.TempDir(), bucket: newBucket(t)}
	certificate := s.startServers(t, db)
	s.agentLink, s.operatorLink = s.newLink(t, s.front.address), s.newLink(t, s.front.address)
	s.agent = newProcess(t, "agent", []string{"agent", "--data-dir", s.agentDisk.dir, "--name", "victim"},
		"TFC_ADDRESS=https://"+s.agentLink.address, "TFC_AGENT_TOKEN="+agentToken, "SSL_CERT_FILE="+certificate)
	s.spare = newProcess(t, "spare agent", []string{"agent", "--data-dir", s.spareDir, "--name", "spare"},
		"TFC_ADDRESS=https://"+s.front.address, "TFC_AGENT_TOKEN="+agentToken, "SSL_CERT_FILE="+certificate)
	s.operator = newProcess(t, "operator", []string{
		"operator", "--namespace", s.newNamespace(t, cluster), "--kubeconfig", s.kubeconfig(t, cluster), "--ca-file", certificate,
		"--controllers", "workspace,module", "--metrics-bind-address", "0", "--health-probe-bind-address", "0",
	}, "TFE_ADDRESS=https://"+s.operatorLink.address)
	s.mend(t)
	var err error
	s.api, err = tfe.NewClient(&tfe.Config{
		Address: "https://" + s.front.address, Token: adminToken, HTTPClient: s.http, RetryServerErrors: true,
	})
	require.NoError(t, err)
	return s
}

// startServers returns the file of the certificate that they and the front have.
func (s *site) startServers(t *testing.T, db database) string {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	require.NoError(t, err)
	certFile, keyFile := writeFile(t, "cert.pem", certPEM), writeFile(t, "key.pem", keyPEM)
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	require.NoError(t, err)
	roots, err := cert.NewPoolFromBytes(certPEM)
	require.NoError(t, err)
	s.http = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}

	s.serverDisk = newDisk(t)
	storage := [][]string{{"--data-dir", s.serverDisk.dir}}
	if db == postgres {
		s.postgres = storetest.NewServer(t)
		address, err := url.Parse(s.postgres.NewDatabase(t))
		require.NoError(t, err)
		s.databaseLink = s.newLink(t, address.Host)
		address.Host = s.databaseLink.address
		storage = [][]string{
			{"--data-dir", t.TempDir(), "--database", address.String()}, {"--data-dir", t.TempDir(), "--database", address.String()},
		}
	}
	var addresses []string
	for i, flags := range storage {
		addresses = append(addresses, operatortest.FreeAddress(t))
		s.servers = append(s.servers, newProcess(t, fmt.Sprint("server ", i),
			append([]string{
				"server", "--listen", addresses[i], "--tls-cert", certFile, "--tls-key", keyFile, "--lease-duration", lease.String(),
				"--sweep-interval", "2s",
			}, flags...),
			"LOAM_ENCRYPTION_KEY=the same key of thirty-two characters", "LOAM_ADMIN_TOKEN="+adminToken, "LOAM_AGENT_TOKEN="+agentToken,
			"LOAM_ORGANIZATION="+operatortest.Org, "LOAM_PREVIOUS_BLOB_STORE="+s.bucket.address))
		s.servers[i].env = append(s.servers[i].env, storetest.BucketEnv...)
		s.servers[i].start(t)
	}
	s.front = newFront(t, pair, s.http.Transport, addresses)
	return certFile
}

func (s *site) newLink(t *testing.T, target string) *link {
	s.links = append(s.links, newLink(t, target))
	return s.links[len(s.links)-1]
}

func (s *site) newNamespace(t *testing.T, cluster *envtest.Environment) string {
	kube, err := client.New(cluster.Config, client.Options{Scheme: operator.Scheme(), FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	name := "site-" + strings.ToLower(rand.Text()[:8])
	require.NoError(t, kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	s.kube = client.NewNamespacedClient(kube, name)
	require.NoError(t, s.kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: operatortest.TokenSecret}, StringData: map[string]string{"token": adminToken},
	}))
	return name
}

func (s *site) kubeconfig(t *testing.T, cluster *envtest.Environment) string {
	config, err := clientcmd.Load(cluster.KubeConfig)
	require.NoError(t, err)
	address, err := url.Parse(cluster.Config.Host)
	require.NoError(t, err)
	s.clusterLink = s.newLink(t, address.Host)
	config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server = "https://" + s.clusterLink.address
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	return writeFile(t, "kubeconfig", text)
}

func (s *site) processes() []*process {
	return slices.Concat(s.servers, []*process{s.agent, s.operator})
}

// mend undoes every fault, and returns when the servers answer.
func (s *site) mend(t *testing.T) {
	s.agentDisk.free()
	s.serverDisk.free()
	s.bucket.mend()
	for _, l := range s.links {
		l.mend()
	}
	if s.postgres != nil {
		s.postgres.Start(t)
	}
	for _, p := range s.processes() {
		p.start(t)
	}
	for _, address := range s.front.servers {
		s.await(t, "the server to be ready", func() bool {
			resp, err := s.http.Get("https://" + address + "/readyz")
			return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
		})
	}
}

// await fails at once when a process ends by itself: no fault is a reason to.
func (s *site) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(runnertest.Tick) {
		require.True(t, time.Now().Before(deadline), "waited in vain for %s", what)
		for _, p := range s.processes() {
			if p.cmd != nil && !p.running() {
				text, _ := os.ReadFile(p.log.Name())
				t.Fatalf("the %s has ended by itself:\n%s", p.name, text[max(0, len(text)-1000):])
			}
		}
	}
}

// emptyWriteAheadLog takes away the room that SQLite has in its log, where it would not notice a full disk for long.
func (s *site) emptyWriteAheadLog(t *testing.T) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.serverDisk.dir, "loam.db")+"?_pragma=busy_timeout(30000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	require.NoError(t, err)
}

func writeFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
