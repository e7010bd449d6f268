package v1alpha1

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// Offering serves one module as a namespaced kind, whose objects are its instances.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.api.kind`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.status.instances`
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=`.status.updated`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Offering struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   OfferingSpec   `json:"spec"`
	Status OfferingStatus `json:"status,omitzero,omitempty"`
}

// OfferingList is a list of Offerings.
// +kubebuilder:object:root=true
type OfferingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Offering `json:"items"`
}

// OfferingSpec says which module is offered, to whom, and how its instances run.
// +kubebuilder:validation:XValidation:rule="!has(self.managedWorkspace.versionControl)",message="an instance uploads its own configuration, so managedWorkspace takes no versionControl"
// +kubebuilder:validation:XValidation:rule="!has(self.managedWorkspace.adoptionPolicy)",message="an instance adopts no workspace, so managedWorkspace takes no adoptionPolicy"
// +kubebuilder:validation:XValidation:rule="self.managedWorkspace.allowDestroyPlan || self.deletionPolicy != 'destroy'",message="destroying on deletion needs managedWorkspace.allowDestroyPlan"
// +kubebuilder:validation:XValidation:rule="self.managedWorkspace.applyRunTrigger != 'auto'",message="a triggered run could apply a version that waits for a person, so managedWorkspace.applyRunTrigger must be manual"
// +kubebuilder:validation:XValidation:rule="has(self.workspacePrefix) ? has(oldSelf.workspacePrefix) && self.workspacePrefix == oldSelf.workspacePrefix : !has(oldSelf.workspacePrefix)",message="workspacePrefix cannot change"
type OfferingSpec struct {
	// The kind to serve.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the kind cannot change; make another Offering"
	API OfferingAPI `json:"api"`
	// The module, from Git or a registry. It is read when this changes, and instances run the very commit or version that was read.
	Module v1alpha2.ModuleSource `json:"module"`
	// A Secret in the token's namespace with which the operator reads the module from Git: username and password, or
	// ssh-privatekey and known_hosts. Runs do not get it.
	GitSecret v1alpha2.ObjectName `json:"gitSecret,omitempty"`
	// Name of the organization.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the organization cannot change"
	Organization string `json:"organization"`
	// API token that the operator uses for every instance. Its namespace also holds the Teams, and the Secrets and
	// ConfigMaps that this spec names.
	Token OfferingToken `json:"token"`
	// The namespaces that may order. Unset or empty, all may.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Settings of each instance's workspace. Its project is for namespaces that have no Team.
	// +kubebuilder:default={executionMode: remote}
	ManagedWorkspace v1alpha2.WorkspaceSettings `json:"managedWorkspace,omitzero,omitempty"`
	// Text at the start of the name of each instance's workspace. Clusters that share an organization need different ones.
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-a-z0-9]*$`
	WorkspacePrefix string `json:"workspacePrefix,omitempty"`
	// Which of the module's variables a developer sets.
	Inputs OfferingInputs `json:"inputs,omitzero,omitempty"`
	// Outputs of the module to publish. Unset, all are.
	// +kubebuilder:validation:MinItems=1
	Outputs []v1alpha2.ModuleOutput `json:"outputs,omitempty"`
	// Settings of providers, by NAME or NAME.ALIAS, as in a Module.
	// +kubebuilder:validation:MaxProperties=256
	Providers map[string]runtime.RawExtension `json:"providers,omitempty"`
	// Repeat an instance's run that errored.
	Retry *v1alpha2.RetryPolicy `json:"retry,omitempty"`
	// Whether deleting an instance destroys its infrastructure.
	// +kubebuilder:validation:Enum=retain;destroy
	// +kubebuilder:default=retain
	DeletionPolicy v1alpha2.DeletionPolicy `json:"deletionPolicy,omitempty"`
	// How a new version reaches the instances.
	// +kubebuilder:default={}
	Rollout RolloutPolicy `json:"rollout,omitzero,omitempty"`
	// Change this to any new text, such as the time, to read the module anew and roll it out as a new version.
	// +kubebuilder:validation:MinLength=1
	RestartedAt string `json:"restartedAt,omitempty"`
}

// OfferingAPI names a kind. It is served in the version v1.
type OfferingAPI struct {
	// API group, such as platform.example.com. It must be one that the operator was given.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+$`
	Group string `json:"group"`
	// Name of the kind, such as Database.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
	// Name of the resource, if the plural of the kind is irregular.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*$`
	Plural string `json:"plural,omitempty"`
}

// OfferingToken locates an API token.
type OfferingToken struct {
	// Key of a Secret.
	SecretKeyRef NamespacedSecretKey `json:"secretKeyRef"`
}

// NamespacedSecretKey is a key of a Secret in any namespace.
type NamespacedSecretKey struct {
	// Namespace of the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Name of the Secret.
	Name v1alpha2.ObjectName `json:"name"`
	// The key.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
}

// OfferingInputs divides the module's variables between the platform team and developers.
type OfferingInputs struct {
	// Variables that are fields of the kind. Unset, all that are not fixed; the others keep the module's defaults.
	// +listType=set
	Expose *[]string `json:"expose,omitempty"`
	// Values that no instance can change. In text, $(name), $(namespace), $(id) and $(labels.KEY) stand for the instance's
	// name, its namespace, a short hash of both and a label of the namespace. A sensitive variable takes a secretKeyRef.
	Fixed map[string]apiextensionsv1.JSON `json:"fixed,omitempty"`
}

// RolloutPolicy says how a new version reaches the instances.
type RolloutPolicy struct {
	// How many instances apply it at a time.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=5
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`
	// How many instances may fail to plan or apply it before the rest are halted.
	// +kubebuilder:validation:Minimum=0
	MaxFailures int32 `json:"maxFailures,omitempty"`
	// Plan it on every instance, and give none a turn.
	Paused bool `json:"paused,omitempty"`
}

// OfferingStatus is what the operator last saw and did.
type OfferingStatus struct {
	v1alpha2.ObjectStatus `json:",inline"`

	// The newest version of the module that was accepted.
	Version string `json:"version,omitempty"`
	// How many instances there are.
	// +optional
	Instances int32 `json:"instances"`
	// How many of them have applied the newest revision.
	// +optional
	Updated int32 `json:"updated"`
	// Validations of the module that kubectl apply cannot check, each with the reason. The plan checks them.
	LeftToPlan []string `json:"leftToPlan,omitempty"`
	// The rollout of the newest revision, while there is one.
	Rollout *RolloutStatus `json:"rollout,omitempty"`
	// What instances run, newest first. A revision goes once no instance has it.
	Revisions []Revision `json:"revisions,omitempty"`
	// ID of the revision that a new instance gets.
	OrderRevision string `json:"orderRevision,omitempty"`
	// ID of the last revision that was rolled out to the end.
	StableRevision string `json:"stableRevision,omitempty"`
	// Identifies the spec that the kind's definition was made from.
	SpecDigest string `json:"specDigest,omitempty"`
}

// Revision is all of an Offering that decides what code an instance runs. It never changes.
type Revision struct {
	// A hash of the rest.
	ID string `json:"id"`
	// What people call it: the ref or the version, with the commit.
	Version string `json:"version"`
	// The exact commit or version.
	Module v1alpha2.ModuleSource `json:"module"`
	// The spec's restartedAt.
	RestartedAt string `json:"restartedAt,omitempty"`
	// The spec's fixed inputs.
	Fixed map[string]apiextensionsv1.JSON `json:"fixed,omitempty"`
	// The spec's settings of providers.
	Providers map[string]runtime.RawExtension `json:"providers,omitempty"`

	ModuleInterface `json:",inline"`
}

// ModuleInterface is what the operator has to know of a module to call it.
type ModuleInterface struct {
	// Variables that are fields of the kind.
	Exposed []string `json:"exposed,omitempty"`
	// Exposed and fixed variables that are sensitive.
	Sensitive []string `json:"sensitive,omitempty"`
	// Exposed variables whose type is a collection, an object or a tuple.
	Structured []string `json:"structured,omitempty"`
	// Outputs that are published.
	Outputs []v1alpha2.ModuleOutput `json:"outputs,omitempty"`
	// The address that the module requires of each provider that has settings, by NAME.
	ProviderSources map[string]string `json:"providerSources,omitempty"`
}

// RolloutStatus adds up the instances that do not have the newest revision yet.
type RolloutStatus struct {
	// How the kind's fields and outputs differ from those of the revision before.
	SchemaChanges []string `json:"schemaChanges,omitempty"`
	// True once every instance has been planned, and the first may have had its turn.
	Started bool `json:"started,omitempty"`
	// Instances whose plan of the new revision is under way.
	// +optional
	Planning int32 `json:"planning"`
	// Instances on which it would change nothing.
	// +optional
	Unchanged int32 `json:"unchanged"`
	// Instances on which it would add or change something.
	// +optional
	Changed int32 `json:"changed"`
	// Instances on which it would destroy, replace or forget something.
	// +optional
	Destructive int32 `json:"destructive"`
	// Instances whose plan or apply of it failed.
	// +optional
	Failed int32 `json:"failed"`
	// Instances that cannot take it for a reason of their own. They hold up no other.
	// +optional
	Skipped int32 `json:"skipped"`
	// Instances that are applying it.
	// +optional
	Applying int32 `json:"applying"`
	// Instances that have had their turn, and wait for a person.
	// +optional
	Held int32 `json:"held"`
	// The sum of the plans of the instances that have yet to apply it.
	Changes v1alpha2.Changes `json:"changes"`
	// The instances that failed, are held, would lose something or are skipped, in that order, up to 20.
	Attention []string `json:"attention,omitempty"`
	// The instances whose turn it is, as NAMESPACE/NAME.
	Turns []string `json:"turns,omitempty"`
}

// Connection returns the organization and the token, which is in HomeNamespace.
func (o *Offering) Connection() v1alpha2.Connection {
	ref := o.Spec.Token.SecretKeyRef
	key := corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: string(ref.Name)}, Key: ref.Key}
	return v1alpha2.Connection{Organization: o.Spec.Organization, Token: v1alpha2.Token{SecretKeyRef: key}}
}

// HomeNamespace returns the platform team's namespace, in which the Offering's references are resolved.
func (o *Offering) HomeNamespace() string { return o.Spec.Token.SecretKeyRef.Namespace }

// ObjectStatus returns the part of the status that every kind has.
func (o *Offering) ObjectStatus() *v1alpha2.ObjectStatus { return &o.Status.ObjectStatus }

// GroupVersionKind returns the kind that is served.
func (a OfferingAPI) GroupVersionKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: a.Group, Version: "v1", Kind: a.Kind}
}

// Resource returns the resource that is served. Its GroupResource, as text, is the name of the CRD.
func (a OfferingAPI) Resource() schema.GroupVersionResource {
	resource, singular := meta.UnsafeGuessKindToResource(a.GroupVersionKind())
	switch name := singular.Resource; {
	case strings.HasSuffix(name, "ay"), strings.HasSuffix(name, "ey"), strings.HasSuffix(name, "oy"):
		resource.Resource = name + "s"
	case strings.HasSuffix(name, "x"), strings.HasSuffix(name, "ch"), strings.HasSuffix(name, "sh"):
		resource.Resource = name + "es"
	}
	resource.Resource = cmp.Or(a.Plural, resource.Resource)
	return resource
}

// Revision returns the revision with an ID, or nil.
func (s *OfferingStatus) Revision(id string) *Revision {
	for i := range s.Revisions {
		if s.Revisions[i].ID == id {
			return &s.Revisions[i]
		}
	}
	return nil
}
