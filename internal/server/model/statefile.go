package model

import (
	"cmp"
	"errors"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// ScanState is tffile.ScanState for a file whose description the database can keep.
func ScanState(stream io.Reader, visit func(*tffile.Resource) error) (*tffile.State, error) {
	file, err := tffile.ScanState(stream, visit)
	if reason, ok := errors.AsType[tffile.NotStateError](err); ok {
		return nil, Invalid("state", "%v", reason)
	}
	if err != nil {
		return nil, err
	}
	return file, cmp.Or(ValidText("lineage", file.Lineage), ValidText("terraform_version", file.EngineVersion))
}

// Describe fills in what a state version knows from its file.
func (v *StateVersion) Describe(f *tffile.State) {
	v.Serial = f.Serial
	v.Lineage = f.Lineage
	v.MD5 = f.MD5
	v.Size = f.Size
	v.FormatVersion, v.EngineVersion = f.Version, f.EngineVersion
	v.Opaque, v.ResourceCount = f.Opaque(), f.ResourceCount()
}

// OutputsOf returns a file's outputs, for the state version with this id.
func OutputsOf(f *tffile.State, stateID string) []*Output {
	outputs := make([]*Output, 0, len(f.Outputs))
	for name, o := range f.Outputs {
		outputs = append(outputs, &Output{
			ID: NewID("wsout"), StateID: stateID, Name: name, Sensitive: o.Sensitive, Undeclared: o.Undeclared, Type: o.Type, Value: o.Value,
			SecretParts: o.SecretParts,
		})
	}
	return outputs
}
