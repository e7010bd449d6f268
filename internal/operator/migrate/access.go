package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/internal/operator/migrate/convert"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

const credentialsKey = "credentials"

// access is how the objects of one namespace reach their server.
type access struct {
	*tfeclient.Client
	address, token string
	// home is the namespace of v1's Secrets.
	home string
}

func (c *cluster) access(ctx context.Context, namespace string) (*access, error) {
	if known := c.accesses[namespace]; known != nil {
		return known, nil
	}
	secret, err := c.findCredentials(ctx, namespace)
	if err != nil {
		return nil, err
	}
	a := &access{home: secret.Namespace}
	if a.address, a.token, err = readCredentials(secret.Data[credentialsKey], c.Address); err != nil {
		return nil, fmt.Errorf("key %q of Secret %s/%s %w", credentialsKey, secret.Namespace, secret.Name, err)
	}
	// A token that is already where loam will look is the one that has to work.
	own, err := c.secret(ctx, namespace, c.TokenSecret)
	if err != nil {
		return nil, err
	}
	if token, found := own.Data[convert.TokenKey]; found {
		a.token = strings.TrimSpace(string(token))
	}
	if c.pools[a.address] == nil {
		if c.pools[a.address], err = tfeclient.NewPool(tfeclient.Options{Address: a.address}); err != nil {
			return nil, err
		}
	}
	if a.Client, err = c.pools[a.address].Get(ctx, a.token); err != nil {
		return nil, err
	}
	c.accesses[namespace] = a
	return a, nil
}

// secret returns an empty Secret in place of one that does not exist.
func (c *cluster) secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	var secret corev1.Secret
	return &secret, client.IgnoreNotFound(c.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret))
}

func (c *cluster) findCredentials(ctx context.Context, namespace string) (*corev1.Secret, error) {
	var found corev1.SecretList
	if err := c.kube.List(ctx, &found, client.InNamespace(c.V1Namespace),
		client.MatchingFields{"metadata.name": c.CredentialsSecret}); err != nil {
		return nil, err
	}
	var homes []string
	for _, secret := range found.Items {
		if secret.Namespace == namespace || len(found.Items) == 1 {
			return &secret, nil
		}
		homes = append(homes, secret.Namespace)
	}
	if homes == nil {
		return nil, fmt.Errorf("there is no Secret %q with v1's token: see --credentials-secret and --v1-namespace", c.CredentialsSecret)
	}
	return nil, fmt.Errorf("the namespaces %s each have a Secret %q: choose one with --v1-namespace",
		strings.Join(homes, ", "), c.CredentialsSecret)
}

// readCredentials takes a CLI configuration file, which is in the first version of HCL or in JSON.
// It gives a token only for the host that it is meant for. Its errors quote nothing of the file but hosts.
func readCredentials(text []byte, address string) (string, string, error) {
	var file struct {
		Credentials map[string]struct {
			Token string `hcl:"token"`
		} `hcl:"credentials"`
	}
	if hcl.Decode(&file, strings.TrimPrefix(string(text), "\ufeff")) != nil || len(file.Credentials) == 0 {
		return "", "", errors.New(`is not a CLI configuration such as: credentials app.terraform.io { token = "…" }`)
	}
	hosts := slices.Sorted(maps.Keys(file.Credentials))
	if address == "" {
		if len(hosts) > 1 {
			return "", "", fmt.Errorf("has tokens for %s: choose one with --address", strings.Join(hosts, ", "))
		}
		address = "https://" + hosts[0]
	}
	if server, err := url.Parse(address); err == nil {
		for _, host := range hosts {
			if strings.EqualFold(host, server.Host) {
				return address, strings.TrimSpace(file.Credentials[host].Token), nil
			}
		}
	}
	return "", "", fmt.Errorf("has no token for %s, only for %s: see --address", address, strings.Join(hosts, ", "))
}
