package convert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// MaxFile is the most bytes that Read takes.
const MaxFile = 16 << 20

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
	text, err := io.ReadAll(io.LimitReader(r, MaxFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFile {
		return nil, fmt.Errorf("it is larger than %d MiB: split it, such as by namespace", MaxFile>>20)
	}
	if mostValuesIn(text) > maxValues {
		return nil, fmt.Errorf("it has more than %d lines and values: split it, such as by namespace", maxValues)
	}
	file := &File{namespace: namespace, seen: map[string]bool{}}
	documents := newDocuments(text)
	for number := 1; ; number++ {
		data, err := documents.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = file.add(data)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
	if len(file.Workspaces) == 0 {
		return nil, fmt.Errorf("it holds no Workspace of %s", APIVersion)
	}
	return file, nil
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

func readHeader(data []byte) (header, error) {
	var h header
	if !bytes.HasPrefix(data, []byte("{")) {
		return h, errors.New("it is not a Kubernetes object")
	}
	if err := json.Unmarshal(data, &h); err != nil {
		return h, explain(err)
	}
	if h.APIVersion == "" || h.Kind == "" {
		return h, errors.New("it has no apiVersion or no kind")
	}
	return h, nil
}

func (f *File) add(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	h, err := readHeader(data)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(h.Kind, "List") {
		return f.addObject(h, data)
	}
	for i, item := range h.Items {
		if h, err = readHeader(item); err == nil {
			err = f.addObject(h, item)
		}
		if err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

func (f *File) addObject(h header, data []byte) error {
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
	w, err := Decode(data)
	if err != nil {
		return fmt.Errorf("in Workspace %q: %w", h.Metadata.Name, explain(err))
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

// explain words a value of the wrong type, which is most often a number or a "true" without its quotes.
func explain(err error) error {
	wrong, is := errors.AsType[*json.UnmarshalTypeError](err)
	if !is {
		return err
	}
	field := strings.TrimPrefix(wrong.Field, "ObjectMeta.")
	given, _, _ := strings.Cut(wrong.Value, " ")
	if wrong.Type.Kind().String() == "string" && (given == "number" || given == "bool") {
		return fmt.Errorf("%s must be a string: put it in quotes", field)
	}
	want := map[string]string{"struct": "an object", "map": "an object", "slice": "a list", "bool": "true or false", "string": "a string"}
	return fmt.Errorf("%s must be %s, not a JSON %s", field, cmp.Or(want[wrong.Type.Kind().String()], "a number"), given)
}
