package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/loam-iac/loam/internal/operator/migrate/convert"
)

// backup is the cluster as v1 left it. Its file is a List, with the CRD first.
type backup struct {
	crd        apiextensionsv1.CustomResourceDefinition
	workspaces []unstructured.Unstructured
	// version is the CRD's v1alpha1, in a backup that was read.
	version apiextensionsv1.CustomResourceDefinitionVersion
}

// write replaces the file whole or not at all. Only its owner can read it, since a spec may hold secrets.
func (b *backup) write(path string) error {
	b.crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&b.crd)
	if err != nil {
		return err
	}
	list := &unstructured.UnstructuredList{Items: append([]unstructured.Unstructured{{Object: crd}}, b.workspaces...)}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for i := range list.Items {
		list.Items[i].SetManagedFields(nil)
	}
	text, err := yaml.Marshal(list)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600)
}

// readBackup returns nil if there is no file, and refuses one that is not this cluster's backup.
func (c *cluster) readBackup() (*backup, error) {
	text, err := os.ReadFile(c.Backup)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	b, err := parseBackup(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a backup that loam migrate wrote (%w): give another --backup", c.Backup, err)
	}
	if b.crd.UID != c.crd.UID {
		return nil, fmt.Errorf("%s is the backup of another cluster: give another --backup", c.Backup)
	}
	return b, nil
}

func parseBackup(text []byte) (*backup, error) {
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := yaml.Unmarshal(text, &list); err != nil {
		return nil, err
	}
	var b backup
	if len(list.Items) == 0 || json.Unmarshal(list.Items[0], &b.crd) != nil || b.crd.Name != crdName {
		return nil, errors.New("it does not begin with the CRD")
	}
	at := slices.IndexFunc(b.crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == oldVersion })
	if at < 0 {
		return nil, errors.New("its CRD is not v1's")
	}
	b.version = b.crd.Spec.Versions[at]
	b.workspaces = make([]unstructured.Unstructured, len(list.Items)-1)
	for i, item := range list.Items[1:] {
		if w := &b.workspaces[i]; w.UnmarshalJSON(item) != nil || w.GetAPIVersion() != convert.APIVersion || w.Object["spec"] == nil {
			return nil, fmt.Errorf("items[%d] is no v1 Workspace", i+1)
		}
	}
	return &b, nil
}
