package devenv

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/loam-iac/loam/api/crds"
)

const (
	tokenSecret    = "tfc-operator"
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "loam-dev"
)

// startCluster leaves a cluster with the CRDs and the token's Secret.
func (e *environment) startCluster(ctx context.Context) (err error) {
	own := e.Kubeconfig == ""
	if own {
		e.Kubeconfig = e.path("kubeconfig")
		err = e.startControlPlane()
	} else {
		e.Kubeconfig, err = filepath.Abs(e.Kubeconfig)
	}
	if err != nil {
		return err
	}
	if e.cluster, err = clientcmd.BuildConfigFromFlags("", e.Kubeconfig); err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	e.cluster.QPS = -1
	core, err := corev1client.NewForConfig(e.cluster)
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	if own {
		if err := e.children.await(ctx, "kube-apiserver", func(ctx context.Context) error {
			if err := core.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
				return err
			}
			_, err := core.Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
			return err
		}); err != nil {
			return err
		}
	}
	if err := e.storeToken(ctx, core.Secrets(metav1.NamespaceDefault)); err != nil {
		return fmt.Errorf("the cluster at %s: %w", e.cluster.Host, err)
	}
	if err := crds.Install(ctx, e.cluster); err != nil {
		return err
	}
	e.say("Kubernetes API at %s", e.cluster.Host)
	return nil
}

func (e *environment) startControlPlane() error {
	cert, key, ports := e.path("kube", "cert.pem"), e.path("kube", "key.pem"), e.settings.Ports
	if err := ensureCertificate(cert, key); err != nil {
		return err
	}
	// A member of one needs no time for elections, and the defaults would add a second to every start.
	e.children.start("etcd", nil, e.programs.byName["etcd"],
		"--data-dir="+e.path("etcd"), "--heartbeat-interval=20", "--election-timeout=200",
		"--listen-client-urls="+ports.Etcd.url(), "--advertise-client-urls="+ports.Etcd.url(),
		"--listen-peer-urls="+ports.EtcdPeer.url(), "--initial-advertise-peer-urls="+ports.EtcdPeer.url(),
		"--initial-cluster=default="+ports.EtcdPeer.url(),
		"--client-cert-auth", "--cert-file="+cert, "--key-file="+key, "--trusted-ca-file="+cert,
		"--peer-client-cert-auth", "--peer-cert-file="+cert, "--peer-key-file="+key, "--peer-trusted-ca-file="+cert,
	)
	e.children.start("kube-apiserver", nil, e.programs.byName["kube-apiserver"],
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+strconv.Itoa(int(ports.KubeAPIServer)),
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--client-ca-file="+cert, "--authorization-mode=RBAC",
		"--etcd-servers="+ports.Etcd.url(), "--etcd-cafile="+cert, "--etcd-certfile="+cert, "--etcd-keyfile="+key,
		"--service-account-issuer="+ports.KubeAPIServer.url(), "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none",
		// No controller manager is there to make the service accounts that this plugin asks for.
		"--disable-admission-plugins=ServiceAccount",
		"--shutdown-watch-termination-grace-period=1s",
	)
	const name = "loam-dev"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: ports.KubeAPIServer.url(), CertificateAuthority: cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificate: cert, ClientKey: key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: metav1.NamespaceDefault}},
		CurrentContext: name,
	}, e.Kubeconfig)
}

func (e *environment) storeToken(ctx context.Context, secrets corev1client.SecretInterface) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: tokenSecret, Labels: map[string]string{managedByLabel: managedBy}},
		StringData: map[string]string{"token": e.settings.AdminToken},
	}
	existing, err := secrets.Get(ctx, tokenSecret, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	case err != nil:
	case existing.Labels[managedByLabel] != managedBy:
		err = fmt.Errorf("it has a Secret default/%s that \"loam dev\" did not make, so another operator may be at work there; "+
			"use another cluster", tokenSecret)
	default:
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	return err
}
