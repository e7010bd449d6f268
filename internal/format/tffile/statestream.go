package tffile

import (
	"bytes"
	"crypto/md5" //nolint:gosec // The TFE API names a state by it.
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/loam-iac/loam/internal/format/jsonfile"
)

// asEngines has JSON read as leniently as the engines read it.
var asEngines = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true),
)

// NotStateError says why a file that could be read is no state. It quotes none of it.
type NotStateError string

func (e NotStateError) Error() string { return string(e) }

// maxStateFormat is far beyond the engines' 4, and within what both databases take.
const maxStateFormat = 1000

// ParseState reads a state file.
func ParseState(raw []byte) (*State, error) {
	var resources []stateResource
	file, err := readState(bytes.NewReader(raw), func(resource stateResource) error {
		resources = append(resources, resource)
		return nil
	})
	if err == nil {
		file.Resources = resources
	}
	return file, err
}

// ScanState reads a state file to its end, with one resource in memory at a time. It gives visit what ManagedResources would list,
// and returns the rest.
func ScanState(stream io.Reader, visit func(*Resource) error) (*State, error) {
	return readState(stream, func(resource stateResource) error {
		for _, managed := range resource.managed() {
			if err := visit(managed); err != nil {
				return err
			}
		}
		return nil
	})
}

func readState(stream io.Reader, visit func(stateResource) error) (*State, error) {
	source, file := &summedReader{source: stream, sum: md5.New()}, &State{} //nolint:gosec // See the import.
	var visitErr error
	eachResource := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *[]stateResource) error {
		return eachItem(decoder, func(resource stateResource) error {
			file.note(resource)
			visitErr = visit(resource)
			return visitErr
		})
	})
	// An encrypted state is nearly all one string.
	text := jsonfile.Divert(source, 1, jsonfile.Takers{"encrypted_data": func(io.Reader) error { return nil }})
	err := json.UnmarshalRead(text, file, asEngines, json.WithUnmarshalers(eachResource))
	switch syntax, badSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case source.failure != nil || visitErr != nil:
		return nil, errors.Join(source.failure, visitErr)
	case badSyntax:
		return nil, NotStateError(fmt.Sprintf("the state is not valid JSON at byte %d", syntax.ByteOffset+1))
	case err != nil:
		return nil, NotStateError("the state is JSON, but not in the shape of a state file")
	case file.Version == 0 && file.Encryption == "":
		return nil, NotStateError(`the state is not a state file: it has no "version"`)
	case file.Version < 0 || file.Version > maxStateFormat:
		return nil, NotStateError(fmt.Sprintf(`the state is not a state file: its "version" is %d`, file.Version))
	}
	file.MD5, file.Size = hex.EncodeToString(source.sum.Sum(nil)), source.size
	file.hideEchoedOutputs()
	return file, nil
}

func (f *State) note(resource stateResource) {
	if resource.Mode == "managed" {
		f.managed += len(resource.Instances)
	}
	for _, instance := range resource.Instances {
		f.echoes.redactor.learnSecrets(instance.echoes)
	}
}

// eachItem decodes an array, or null, one item at a time.
func eachItem[T any](decoder *jsontext.Decoder, visit func(T) error) error {
	start, err := decoder.ReadToken()
	if err != nil || start.Kind() == 'n' {
		return err
	}
	if start.Kind() != '[' {
		return errors.New("not an array")
	}
	for decoder.PeekKind() != ']' {
		var item T
		if err := json.UnmarshalDecode(decoder, &item); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

// summedReader also keeps a failure to read, which is no fault of the file's.
type summedReader struct {
	source  io.Reader
	sum     hash.Hash
	size    int64
	failure error
}

func (r *summedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.sum.Write(p[:n])
	r.size += int64(n)
	if err != nil && err != io.EOF {
		r.failure = err
	}
	return n, err
}
