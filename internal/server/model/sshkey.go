package model

import (
	"cmp"
	"regexp"
)

// SSHKey is a private key with which runs fetch modules.
type SSHKey struct {
	ID           string
	Organization string
	SSHKeySettings
}

// Scope is where rights to it are held.
func (k *SSHKey) Scope() Scope { return Scope{Organization: k.Organization} }

// SSHKeySettings is the writable part of an SSHKey.
type SSHKeySettings struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty" store:"sealed"`
}

var privateKeyPattern = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----`)

// Validate checks the settings.
func (s SSHKeySettings) Validate() error {
	if !privateKeyPattern.MatchString(s.Value) {
		return Invalid("value", "value must be a private key in PEM form")
	}
	return cmp.Or(validLabel("name", s.Name), ValidText("value", s.Value))
}
