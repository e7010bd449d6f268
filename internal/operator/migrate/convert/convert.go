package convert

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

const (
	// TokenKey is the token's key in its Secret.
	TokenKey = "token"
	// AnnotationAutoApply holds, in a backup, the remote workspace's ID if that applied without approval.
	AnnotationAutoApply = "loam.dev/auto-apply"
	// moduleName is the label of the module block in v1's root module, and so part of every address in the state.
	moduleName = "operator"
)

// ExactVersion matches what spec.terraformVersion may be.
var ExactVersion = regexp.MustCompile(`^\d\.\d{1,2}\.\d{1,2}$`)

// Options name the Secrets that converted objects refer to, in their own namespaces.
type Options struct {
	TokenSecret, VariablesSecret string
}

// Result is what one V1 becomes.
type Result struct {
	Workspace *v1alpha2.Workspace
	// Module is nil when the configuration comes from elsewhere.
	Module *v1alpha2.Module
	// Notes name the fields that have no equivalent, and what works differently.
	Notes []string
	// Files are the keys that Options.VariablesSecret must have, which v1 read as files in its Pod.
	Files []string

	// refusals are the faults of the V1 itself.
	refusals []string
}

func (r *Result) refuse(format string, args ...any) {
	r.refusals = append(r.refusals, fmt.Sprintf(format, args...))
}

// Note adds to the notes.
func (r *Result) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Convert never fails: Result.Validate does. emails gives users' addresses by their IDs, as far as they are known.
func Convert(w *V1, options Options, emails map[string]string) *Result {
	r := &Result{Workspace: &v1alpha2.Workspace{
		TypeMeta: typeMeta("Workspace"),
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: w.Name, Labels: maps.Clone(w.Labels), Annotations: maps.Clone(w.Annotations),
		},
		Spec: v1alpha2.WorkspaceSpec{
			Connection: v1alpha2.Connection{
				Organization: w.Spec.Organization, Token: v1alpha2.Token{SecretKeyRef: secretKey(options.TokenSecret, TokenKey)},
			},
			WorkspaceSettings: v1alpha2.WorkspaceSettings{AdoptionPolicy: v1alpha2.AdoptSafe, ApplyMethod: "manual"},
			Name:              w.RemoteName(), DeletionPolicy: v1alpha2.DeletionRetain, OutputsFormat: v1alpha2.OutputsV1,
		},
	}}
	delete(r.Workspace.Annotations, corev1.LastAppliedConfigAnnotation)
	delete(r.Workspace.Annotations, AnnotationAutoApply)
	for _, path := range w.unknown {
		r.Note("%s is no field of v1 that loam knows, and is dropped", path)
	}
	r.settings(w.Spec)
	r.variables(w.Spec, options.VariablesSecret)
	r.notifications(w.Spec.Notifications, emails)
	r.configuration(w.Spec)
	return r
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: kind}
}

func secretKey(name, key string) corev1.SecretKeySelector {
	return corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key}
}

func (r *Result) settings(old Spec) {
	spec := &r.Workspace.Spec
	if ExactVersion.MatchString(old.TerraformVersion) {
		spec.TerraformVersion = old.TerraformVersion
	} else if old.TerraformVersion != "" {
		r.Note("spec.terraformVersion %q has no equivalent, as it is not an exact version; the remote workspace keeps what it has",
			old.TerraformVersion)
	}
	switch {
	case old.AgentPoolName != "":
		spec.ExecutionMode, spec.AgentPool = "agent", &v1alpha2.AgentPoolRef{Name: old.AgentPoolName}
		if old.AgentPoolID != "" {
			r.Note("spec.agentPoolID is dropped: v1 ignores it beside spec.agentPoolName")
		}
	case old.AgentPoolID != "":
		spec.ExecutionMode, spec.AgentPool = "agent", &v1alpha2.AgentPoolRef{ID: old.AgentPoolID}
	}
	if strings.HasPrefix(old.SSHKeyID, "sshkey-") {
		spec.SSHKey = &v1alpha2.SSHKeyRef{ID: old.SSHKeyID}
	} else if old.SSHKeyID != "" {
		spec.SSHKey = &v1alpha2.SSHKeyRef{Name: old.SSHKeyID}
	}
	for _, trigger := range old.RunTriggers {
		spec.RunTriggers = append(spec.RunTriggers, v1alpha2.WorkspaceRef{Name: trigger.Source})
	}
}

func (r *Result) configuration(old Spec) {
	w := r.Workspace
	if vcs := old.VCS; vcs != nil {
		w.Spec.VersionControl = &v1alpha2.VersionControl{OAuthTokenID: vcs.TokenID, Repository: vcs.Identifier, Branch: vcs.Branch}
		if vcs.Submodules {
			r.Note("spec.vcs.ingress_submodules has no equivalent; the remote workspace keeps what it has")
		}
		if old.Module != nil {
			r.Note("spec.module is dropped: v1 ignores it beside spec.vcs")
		}
	}
	// v1 ran whenever a variable changed. A Module runs only for its own inputs.
	w.Spec.RunOnChange = true
	if old.VCS != nil || old.Module == nil {
		if len(old.Outputs) > 0 {
			r.Note("spec.outputs is dropped: without a module, all of the configuration's outputs are published")
		}
		r.Note("the configuration's sensitive outputs, which v1 left out, are added to Secret %s", w.OutputsName())
		return
	}
	r.Module = &v1alpha2.Module{
		TypeMeta: typeMeta("Module"), ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name},
		Spec: v1alpha2.ModuleSpec{
			Connection: w.Spec.Connection, Name: moduleName, Module: v1alpha2.ModuleSource(*old.Module),
			Workspace: v1alpha2.WorkspaceRef{Name: w.Spec.Name}, DeletionPolicy: v1alpha2.DeletionRetain,
		},
	}
	for _, v := range w.Spec.TerraformVariables {
		r.Module.Spec.Variables = append(r.Module.Spec.Variables, v1alpha2.ModuleVariable{Name: v.Name})
	}
	for i, o := range old.Outputs {
		if o.From == "" {
			r.refuse("spec.outputs[%d].moduleOutputName is missing", i)
		}
		converted := v1alpha2.ModuleOutput{Name: cmp.Or(o.Key, o.From)}
		if o.From != converted.Name {
			converted.From = o.From
		}
		r.Module.Spec.Outputs = append(r.Module.Spec.Outputs, converted)
	}
}

func (r *Result) notifications(old []notification, emails map[string]string) {
	for i, n := range old {
		converted := v1alpha2.Notification{Name: n.Name, Type: n.Type, Enabled: &n.Enabled, Triggers: n.Triggers}
		takes := func(field string, set, taken bool) bool {
			if set && !taken {
				r.Note("spec.notifications[%d].%s is dropped: type %s takes none", i, field, n.Type)
			}
			return taken
		}
		if takes("url", n.URL != "", n.Type != "email") {
			converted.URL = n.URL
		}
		if takes("token", n.Token != "", n.Type == "generic") {
			converted.Token = n.Token
		}
		if takes("recipients", len(n.Recipients) > 0, n.Type == "email") {
			converted.EmailAddresses = n.Recipients
		}
		if takes("users", len(n.Users) > 0, n.Type == "email") {
			for _, id := range n.Users {
				if email := emails[id]; email != "" {
					converted.EmailUsers = append(converted.EmailUsers, email)
				} else {
					r.Note("spec.notifications[%d].users: %q is dropped, as emailUsers takes addresses, and this user's is unknown", i, id)
				}
			}
		}
		if n.Type == "email" && converted.EmailUsers == nil && len(converted.EmailAddresses) == 0 {
			r.Note("spec.notifications[%d] (%s) is dropped: it has no recipient left", i, n.Name)
			continue
		}
		r.Workspace.Spec.Notifications = append(r.Workspace.Spec.Notifications, converted)
	}
}
