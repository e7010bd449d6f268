// Package manifest reads files of Kubernetes objects, by the rules of kubectl and within bounds.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxFile is the most bytes that Each takes.
const MaxFile = 16 << 20

// Object is a document, or an item of a List.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`

	// JSON is all of it.
	JSON []byte `json:"-"`
	// Flaw says why it is no Kubernetes object, if it is none. The other fields then have what could be read.
	Flaw error `json:"-"`
}

// Each takes YAML documents or JSON, each an object or a List. An error, also one of visit, says in which document it is.
func Each(r io.Reader, visit func(Object) error) error {
	text, err := io.ReadAll(io.LimitReader(r, MaxFile+1))
	if err != nil {
		return err
	}
	if len(text) > MaxFile {
		return fmt.Errorf("it is larger than %d MiB: split it, such as by namespace", MaxFile>>20)
	}
	if mostValuesIn(text) > maxValues {
		return fmt.Errorf("it has more than %d lines and values: split it, such as by namespace", maxValues)
	}
	documents := newDocuments(text)
	for number := 1; ; number++ {
		data, err := documents.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && string(data) != "null" {
			err = eachIn(data, visit)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func eachIn(document []byte, visit func(Object) error) error {
	whole := objectOf(document)
	if whole.Flaw != nil || !strings.HasSuffix(whole.Kind, "List") {
		return visit(whole)
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(document, &list); err != nil {
		return Explain(err)
	}
	// An Offering may serve a kind such as AllowList.
	if list.Items == nil && whole.Metadata.Name != "" {
		return visit(whole)
	}
	for i, item := range list.Items {
		if err := visit(objectOf(item)); err != nil {
			return fmt.Errorf("items[%d]: %w", i, err)
		}
	}
	return nil
}

func objectOf(data []byte) Object {
	o := Object{JSON: data}
	if !bytes.HasPrefix(data, []byte("{")) {
		o.Flaw = errors.New("it is not a Kubernetes object")
	} else if err := json.Unmarshal(data, &o); err != nil {
		o.Flaw = Explain(err)
	} else if o.APIVersion == "" || o.Kind == "" {
		o.Flaw = errors.New("it has no apiVersion or no kind")
	}
	return o
}

// Explain words a value of the wrong type, which is most often a number or a "true" without its quotes.
func Explain(err error) error {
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
