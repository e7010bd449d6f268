package model

import (
	"crypto/md5" //nolint:gosec // The TFE API fixes MD5 as the state's checksum.
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// StateFile is as much of a state file as the server reads.
type StateFile struct {
	Version       int                    `json:"version"`
	EngineVersion string                 `json:"terraform_version"`
	Serial        int64                  `json:"serial"`
	Lineage       string                 `json:"lineage"`
	Outputs       map[string]stateOutput `json:"outputs"`
	Resources     []stateResource        `json:"resources"`
	// Encryption is set in a state that OpenTofu encrypted.
	Encryption string `json:"encryption_version"`

	MD5  string `json:"-"`
	Size int64  `json:"-"`
}

type stateOutput struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive"`
}

type stateResource struct {
	Module    string `json:"module"`
	Mode      string `json:"mode"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	Instances []struct {
		IndexKey   json.RawMessage `json:"index_key"`
		Deposed    string          `json:"deposed"`
		Attributes struct {
			ID json.RawMessage `json:"id"`
		} `json:"attributes"`
	} `json:"instances"`
}

// ParseState reads a state file. Its errors hold nothing of the content, which is secret.
func ParseState(raw []byte) (*StateFile, error) {
	var file StateFile
	if err := json.Unmarshal(raw, &file); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, Invalid("state", "the state is not valid JSON at byte %d", syntax.Offset)
		}
		return nil, Invalid("state", "the state is JSON, but not in the shape of a state file")
	}
	if file.Version == 0 && file.Encryption == "" {
		return nil, Invalid("state", `the state is not a state file: it has no "version"`)
	}
	sum := md5.Sum(raw) //nolint:gosec // See the import.
	file.MD5, file.Size = hex.EncodeToString(sum[:]), int64(len(raw))
	return &file, nil
}

// Describe fills in what a state version knows from its file.
func (f *StateFile) Describe(v *StateVersion) {
	v.Serial, v.Lineage, v.MD5, v.Size = f.Serial, f.Lineage, f.MD5, f.Size
	v.FormatVersion, v.EngineVersion = f.Version, f.EngineVersion
	v.Opaque = f.Encryption != "" || f.Version < 4
	v.ResourceCount = 0
	for _, resource := range f.Resources {
		if resource.Mode == "managed" {
			v.ResourceCount += len(resource.Instances)
		}
	}
}

// RootOutputs returns the outputs, for the state version with this id.
func (f *StateFile) RootOutputs(stateID string) []*Output {
	outputs := make([]*Output, 0, len(f.Outputs))
	for name, o := range f.Outputs {
		outputs = append(outputs, &Output{
			ID: NewID("wsout"), StateID: stateID, Name: name, Sensitive: o.Sensitive, Type: o.Type, Value: o.Value,
		})
	}
	return outputs
}

// remoteIDs maps the address of each managed instance to its id, which is empty when it has none.
func (f *StateFile) remoteIDs() map[string]string {
	ids := map[string]string{}
	for _, resource := range f.Resources {
		if resource.Mode != "managed" {
			continue
		}
		address := resource.Type + "." + resource.Name
		if resource.Module != "" {
			address = resource.Module + "." + address
		}
		for _, instance := range resource.Instances {
			if instance.Deposed == "" {
				var id string
				_ = json.Unmarshal(instance.Attributes.ID, &id) // Not every resource has a string id.
				ids[address+indexSuffix(instance.IndexKey)] = id
			}
		}
	}
	return ids
}

func indexSuffix(key json.RawMessage) string {
	var text string
	switch {
	case len(key) == 0:
		return ""
	case json.Unmarshal(key, &text) == nil:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) + "]"
	}
	return "[" + string(key) + "]"
}
