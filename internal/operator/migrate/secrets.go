package migrate

import (
	"bytes"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/loam-iac/loam/internal/operator/migrate/convert"
)

// SecretKey is a value that the migration adds to a Secret.
type SecretKey struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
	// From is the Secret that it comes from, as NAMESPACE/NAME.
	From string `json:"from"`

	value []byte
}

// planSecrets works out what an object's namespace lacks: the token, and the values that v1 read as files.
func (m *Migration) planSecrets(ctx context.Context, o *Object, a *access) error {
	token, err := m.secret(ctx, o.Namespace, m.TokenSecret)
	if err != nil {
		return err
	}
	if _, found := token.Data[convert.TokenKey]; !found {
		m.addSecretKey(SecretKey{o.Namespace, m.TokenSecret, convert.TokenKey, a.home + "/" + m.CredentialsSecret, []byte(a.token)})
	}
	if len(o.result.Files) == 0 {
		return nil
	}
	source, err := m.secret(ctx, a.home, m.VariablesSecret)
	if err != nil {
		return err
	}
	own, err := m.secret(ctx, o.Namespace, m.VariablesSecret)
	if err != nil {
		return err
	}
	from := a.home + "/" + m.VariablesSecret
	for _, key := range o.result.Files {
		value, exists := source.Data[key]
		have, inPlace := own.Data[key]
		switch {
		case !exists && !inPlace:
			o.problem("the sensitive variable %s cannot be read back from the server, and Secret %s has no such key: add it there, "+
				"or see --variables-secret", key, from)
		case !inPlace:
			m.addSecretKey(SecretKey{o.Namespace, m.VariablesSecret, key, from, value})
		case exists && !bytes.Equal(have, value):
			o.problem("key %s of Secret %s/%s differs from that of %s, which v1 used: make them agree", key, o.Namespace, m.VariablesSecret, from)
		}
	}
	return nil
}

func (m *Migration) addSecretKey(k SecretKey) {
	if m.plannedValue(k.Namespace, k.Name, k.Key) == nil {
		m.Secrets = append(m.Secrets, k)
	}
}

func (m *Migration) plannedValue(namespace, name, key string) *SecretKey {
	for i, k := range m.Secrets {
		if k.Namespace == namespace && k.Name == name && k.Key == key {
			return &m.Secrets[i]
		}
	}
	return nil
}

func (m *Migration) writeSecrets(ctx context.Context) error {
	for _, k := range m.Secrets {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: k.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, m.kube, secret, func() error {
			if secret.ResourceVersion == "" {
				markMigrated(secret)
			}
			if secret.Data == nil {
				secret.Data = map[string][]byte{}
			}
			secret.Data[k.Key] = k.value
			return nil
		})
		if err != nil {
			return fmt.Errorf("writing Secret %s: %w", client.ObjectKeyFromObject(secret), err)
		}
	}
	return nil
}
