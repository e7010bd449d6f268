// Package convert turns Workspaces of the v1 operator into loam's Workspaces and Modules. It needs no cluster and no server.
package convert

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
)

// APIVersion is that of the v1 operator's Workspaces.
const APIVersion = "app.terraform.io/v1alpha1"

// V1 is a Workspace of the v1 operator.
type V1 struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec `json:"spec"`
	Status struct {
		WorkspaceID string `json:"workspaceID"`
	} `json:"status"`

	// unknown lists the paths of the spec's fields that Spec lacks.
	unknown []string
}

// Spec is the spec of a V1.
type Spec struct {
	Organization        string `json:"organization"`
	OmitNamespacePrefix bool   `json:"omitNamespacePrefix,omitempty"`
	TerraformVersion    string `json:"terraformVersion,omitempty"`
	SecretsMountPath    string `json:"secretsMountPath,omitempty"`
	// SSHKeyID may also be the key's name.
	SSHKeyID      string         `json:"sshKeyID,omitempty"`
	AgentPoolID   string         `json:"agentPoolID,omitempty"`
	AgentPoolName string         `json:"agentPoolName,omitempty"`
	Module        *source        `json:"module,omitempty"`
	VCS           *repository    `json:"vcs,omitempty"`
	Variables     []variable     `json:"variables,omitempty"`
	Outputs       []output       `json:"outputs,omitempty"`
	RunTriggers   []runTrigger   `json:"runTriggers,omitempty"`
	Notifications []notification `json:"notifications,omitempty"`
}

type source struct {
	Source  string `json:"source"`
	Version string `json:"version,omitempty"`
}

type repository struct {
	TokenID    string `json:"token_id"`
	Identifier string `json:"repo_identifier"`
	Branch     string `json:"branch,omitempty"`
	Submodules bool   `json:"ingress_submodules,omitempty"`
}

type variable struct {
	Key         string               `json:"key"`
	Value       string               `json:"value,omitempty"`
	ValueFrom   *corev1.EnvVarSource `json:"valueFrom,omitempty"`
	HCL         bool                 `json:"hcl,omitempty"`
	Sensitive   bool                 `json:"sensitive,omitempty"`
	Environment bool                 `json:"environmentVariable,omitempty"`
}

type output struct {
	Key  string `json:"key"`
	From string `json:"moduleOutputName"`
}

type runTrigger struct {
	Source string `json:"sourceableName"`
}

type notification struct {
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	Enabled    bool     `json:"enabled"`
	URL        string   `json:"url,omitempty"`
	Token      string   `json:"token,omitempty"`
	Triggers   []string `json:"triggers,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
	// Users holds IDs.
	Users []string `json:"users,omitempty"`
}

// Decode reads one object from JSON.
func Decode(data []byte) (*V1, error) {
	var w V1
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &w); err != nil {
		return nil, err
	}
	var parts struct {
		Spec json.RawMessage `json:"spec"`
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, &parts); err != nil || parts.Spec == nil {
		return &w, err
	}
	unknown, err := kjson.UnmarshalStrict(parts.Spec, &Spec{}, kjson.DisallowUnknownFields)
	for _, problem := range unknown {
		if field, is := problem.(kjson.FieldError); is { //nolint:errorlint // The library wraps nothing.
			w.unknown = append(w.unknown, "spec."+field.FieldPath())
		}
	}
	return &w, err
}

func (w *V1) String() string {
	if w.Namespace == "" {
		return "Workspace " + w.Name
	}
	return fmt.Sprintf("Workspace %s/%s", w.Namespace, w.Name)
}

// RemoteName is the name that the v1 operator gives the remote workspace.
func (w *V1) RemoteName() string {
	if w.Spec.OmitNamespacePrefix {
		return w.Name
	}
	return w.Namespace + "-" + w.Name
}

// HasUsers reports whether a notification names users.
func (w *V1) HasUsers() bool {
	for _, n := range w.Spec.Notifications {
		if len(n.Users) > 0 {
			return true
		}
	}
	return false
}
