package report

import (
	"context"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// LabelReport is on each report's ConfigMap. Its value is the kind of the object, in lower case.
const LabelReport = "loam.dev/report"

var errNotOurs = errors.New("it exists, and belongs to something else")

// Name returns the name of one of an object's ConfigMaps, such as NAME-module-run.
func Name(p *reconcile.Pass, slot string) string {
	return v1alpha2.DerivedName("", p.Object().GetName(), "-"+strings.ToLower(p.Kind())+"-"+slot)
}

// load returns a new ConfigMap if there is none. It goes around the pass's cache, which would keep every one.
func load(ctx context.Context, p *reconcile.Pass, name string) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{}
	key := client.ObjectKey{Namespace: p.Object().GetNamespace(), Name: name}
	switch err := p.Live.Get(ctx, key, stored); {
	case apierrors.IsNotFound(err):
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}, nil
	case err != nil:
		return nil, err
	case !p.Controls(stored, stored.Labels[LabelReport] == strings.ToLower(p.Kind())):
		return nil, errNotOurs
	}
	return stored, nil
}

func (m *maker) keep(key, text string) {
	if text != "" {
		m.data[key] = text
	}
}

func (m *maker) store(ctx context.Context, configMap *corev1.ConfigMap) error {
	if !maps.Equal(configMap.Data, m.data) {
		configMap.Data = m.data
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, LabelReport, strings.ToLower(m.Kind()))
		if err := m.Own(configMap); err != nil {
			return err
		}
		if err := m.Write(ctx, configMap); err != nil {
			return err
		}
	}
	m.report.ConfigMap, m.report.Digest = configMap.Name, v1alpha2.ReportDigest(m.data)
	return nil
}

// Remove deletes one of the object's ConfigMaps.
func Remove(ctx context.Context, p *reconcile.Pass, name string) error {
	stored, err := load(ctx, p, name)
	if errors.Is(err, errNotOurs) {
		return nil
	}
	if err != nil || stored.UID == "" {
		return err
	}
	return client.IgnoreNotFound(p.Kube.Delete(ctx, stored, client.Preconditions{UID: &stored.UID}))
}
