package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	goyaml "go.yaml.in/yaml/v2"

	"github.com/loam-iac/loam/internal/format/yamlhint"
)

const (
	// maxValues bounds the parser, which takes some hundred bytes for each.
	maxValues = 1_000_000
	// maxExpanded bounds a file when its aliases are written out.
	maxExpanded = 2 * MaxFile
)

// mostValuesIn counts the signs of which each value of a collection has one.
func mostValuesIn(text []byte) (count int) {
	for _, sign := range []string{",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(sign))
	}
	// A key mostly has a line to itself.
	return count + max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte(":")))
}

// The message of a library would quote the value, which may be a secret.
var errNotJSON = errors.New("it has a key or a number that JSON cannot hold")

// documents reads YAML as JSON, by the rules of kubectl. Its library has no bound on what aliases expand to.
type documents struct {
	text    []byte
	decoder *goyaml.Decoder
	// size is that of all documents so far.
	size int
}

func newDocuments(text []byte) *documents {
	decoder := goyaml.NewDecoder(bytes.NewReader(text))
	decoder.SetStrict(true)
	return &documents{text: text, decoder: decoder}
}

func (d *documents) next() ([]byte, error) {
	var document any
	if err := d.decoder.Decode(&document); err != nil {
		return nil, yamlhint.Add(err, d.text)
	}
	document, err := d.forJSON(document)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return nil, errNotJSON
	}
	return data, nil
}

// forJSON turns a value's keys into strings, and counts its size.
func (d *documents) forJSON(value any) (_ any, err error) {
	text, _ := value.(string)
	if d.size += 1 + len(text); d.size > maxExpanded {
		return nil, fmt.Errorf("with its aliases written out, the file is larger than %d MiB", maxExpanded>>20)
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = d.forJSON(value[i])
		}
	case map[any]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			if key == nil {
				return nil, errNotJSON
			}
			name := fmt.Sprint(key)
			d.size += len(name)
			if object[name], err = d.forJSON(member); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, err
}
