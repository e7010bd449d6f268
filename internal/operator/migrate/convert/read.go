package convert

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/manifest"
)

// File is what a file of manifests holds.
type File struct {
	Workspaces []*V1
	// Skipped names the objects that are no v1 Workspaces.
	Skipped []string

	namespace string
	seen      map[string]bool
}

// Read takes YAML documents or JSON, each an object or a List. namespace is that of the objects that name none.
func Read(r io.Reader, namespace string) (*File, error) {
	file := &File{namespace: namespace, seen: map[string]bool{}}
	if err := manifest.Each(r, file.add); err != nil {
		return nil, err
	}
	if len(file.Workspaces) == 0 {
		return nil, fmt.Errorf("it holds no Workspace of %s", APIVersion)
	}
	return file, nil
}

func (f *File) add(h manifest.Object) error {
	if h.Flaw != nil {
		return h.Flaw
	}
	if h.APIVersion == APIVersion && h.Kind != "Workspace" {
		return fmt.Errorf("kind is %q, and %s has only Workspace", h.Kind, APIVersion)
	}
	if h.APIVersion != APIVersion {
		if h.Kind == "Workspace" && h.APIVersion != v1alpha2.GroupVersion.String() {
			return fmt.Errorf("apiVersion is %q, and a v1 Workspace has %s", h.APIVersion, APIVersion)
		}
		f.Skipped = append(f.Skipped, fmt.Sprintf("%s %q of %s", h.Kind, h.Metadata.Name, h.APIVersion))
		return nil
	}
	w, err := Decode(h.JSON)
	if err != nil {
		return fmt.Errorf("in Workspace %q: %w", h.Metadata.Name, manifest.Explain(err))
	}
	w.Namespace = cmp.Or(w.Namespace, f.namespace)
	switch {
	case w.Name == "":
		return errors.New("metadata.name is missing")
	case w.Namespace == "" && !w.Spec.OmitNamespacePrefix:
		return fmt.Errorf("%s has no metadata.namespace, which is part of its remote name: give --namespace", w)
	case f.seen[w.String()]:
		return fmt.Errorf("%s is in the file twice", w)
	}
	f.seen[w.String()] = true
	f.Workspaces = append(f.Workspaces, w)
	return nil
}
