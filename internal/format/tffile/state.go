package tffile

import (
	"bytes"
	"crypto/md5" //nolint:gosec // The TFE API fixes MD5 as the state's checksum.
	"encoding/hex"
	"encoding/json"
)

// State is as much of a state file as loam reads. Written as JSON it is a summary of the file, which ParseState reads too.
type State struct {
	Version       int               `json:"version"`
	EngineVersion string            `json:"terraform_version"`
	Serial        int64             `json:"serial"`
	Lineage       string            `json:"lineage"`
	Outputs       map[string]Output `json:"outputs"`
	Resources     []stateResource   `json:"resources"`
	// Encryption is set in a state that OpenTofu encrypted.
	Encryption string `json:"encryption_version,omitempty"`

	MD5  string `json:"-"`
	Size int64  `json:"-"`

	// managed and echoes are of all resources, also of those that ScanState has not kept.
	managed int
	echoes  Echoes
}

// Output is a root output.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive"`
	// Undeclared is set, with Sensitive, for one that holds the echo of a secret. No engine writes it.
	Undeclared bool `json:"undeclared,omitempty"`
	// SecretParts are then the strings and numbers in it that hold the echo.
	SecretParts []string `json:"secret_parts,omitempty"`
}

type stateResource struct {
	Module    string     `json:"module"`
	Mode      string     `json:"mode"`
	Type      string     `json:"type"`
	Name      string     `json:"name"`
	Provider  string     `json:"provider"`
	Instances []instance `json:"instances"`
}

// Decode reads JSON, and keeps every digit of a number.
func Decode[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (f *State) hideEchoedOutputs() {
	echoes := f.Echoes()
	for name, output := range f.Outputs {
		if output.Sensitive {
			continue
		}
		if output.SecretParts = echoes.In(output.Value); len(output.SecretParts) > 0 {
			output.Sensitive, output.Undeclared = true, true
			f.Outputs[name] = output
		}
	}
}

// Secrets returns the texts that the state marks as sensitive in its resources.
func (f *State) Secrets() (secrets []string) {
	for _, resource := range f.Resources {
		for _, instance := range resource.Instances {
			secrets = append(secrets, instance.marked...)
		}
	}
	return secrets
}

// Opaque tells whether the file's resources and outputs cannot be read, as when the engine has encrypted it.
func (f *State) Opaque() bool { return f.Encryption != "" || f.Version < 4 }

// IsEncrypted tells whether OpenTofu has encrypted a state file, without the cost of parsing one that it has not.
func IsEncrypted(raw []byte) bool {
	if !bytes.Contains(raw, []byte(`"encryption_version"`)) {
		return false
	}
	file, err := ParseState(raw)
	return err == nil && file.Encryption != ""
}

// ResourceCount counts the instances that the state manages.
func (f *State) ResourceCount() int { return f.managed }

// Checksum returns what the TFE API calls a state's md5.
func Checksum(raw []byte) string {
	sum := md5.Sum(raw) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}
