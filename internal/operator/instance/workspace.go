package instance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
	"github.com/loam-iac/loam/internal/operator/workspace"
)

// ReasonNoTeam means that it is not known in which project the instance runs.
const ReasonNoTeam = "NoTeam"

// admit stops an instance whose namespace may not order. What it has made stays, and it can still be deleted.
func (p *pass) admit(ctx context.Context) error {
	if p.status.Revision == "" {
		p.status.Revision = p.offering.Status.OrderRevision
	}
	if !p.offering.DeletionTimestamp.IsZero() && p.status.WorkspaceID == "" {
		return reconcile.Stall(ReasonNotOffered, "Offering %q is being deleted, and takes no new orders", p.offering.Name)
	}
	if err := p.readLabels(ctx); err != nil || p.offering.Spec.NamespaceSelector == nil {
		return err
	}
	selector, err := metav1.LabelSelectorAsSelector(p.offering.Spec.NamespaceSelector)
	if err != nil {
		return reconcile.Stall(ReasonNotOffered, "Offering %q has a namespaceSelector that is not valid: %v", p.offering.Name, err)
	}
	if !selector.Matches(labels.Set(p.labels)) {
		return reconcile.Stall(ReasonNotOffered, "Offering %q is only for namespaces with the labels %s", p.offering.Name, selector)
	}
	return nil
}

func (p *pass) readLabels(ctx context.Context) error {
	p.Await(namespaceTopic(p.Namespace))
	var namespace corev1.Namespace
	err := p.Kube.Get(ctx, client.ObjectKey{Name: p.Namespace}, &namespace)
	if apierrors.IsNotFound(err) {
		return reconcile.Wait(reconcile.ReasonStarting, "The namespace is new")
	}
	p.labels = namespace.Labels
	return err
}

// workspaceName is for people to read, and ends in a hash that keeps apart what reads the same.
func (p *pass) workspaceName() string {
	const longest, hashLength = 90, 16
	api := p.offering.Spec.API
	readable := strings.ToLower(api.Kind) + "-" + p.Namespace + "-" + strings.ReplaceAll(p.object.Name, ".", "-")
	if prefix := p.offering.Spec.WorkspacePrefix; prefix != "" {
		readable = strings.TrimSuffix(prefix, "-") + "-" + readable
	}
	hash := reconcile.Digest(p.offering.Spec.WorkspacePrefix, api.Group, api.Kind, p.Namespace, p.object.Name)
	return fmt.Sprintf("%.*s-%.*s", longest-hashLength-1, readable, hashLength, hash)
}

// keep takes the settings from the Offering alone, and resolves them in the platform team's namespace.
func (p *pass) keep(project *v1alpha2.ProjectRef) {
	spec := &v1alpha2.WorkspaceSpec{
		Connection: p.offering.Connection(), Name: p.workspaceName(), WorkspaceSettings: p.offering.Spec.ManagedWorkspace,
	}
	spec.Project = project
	p.keeper = workspace.NewKeeper(p.In(p.offering.HomeNamespace()), spec, &p.status.Workspace)
}

func (p *pass) ensureWorkspace(ctx context.Context) error {
	project, err := p.project(ctx)
	if err != nil {
		return err
	}
	p.keep(project)
	before := p.status.Workspace.WorkspaceID
	if p.Workspace, err = p.keeper.Ensure(ctx); err != nil {
		return p.inOffering(err)
	}
	if p.Workspace.ID != before {
		// Nothing that was uploaded or run before belongs to this workspace.
		p.status.ModuleStatus = v1alpha2.ModuleStatus{ObjectStatus: p.status.ObjectStatus, WorkspaceID: p.Workspace.ID}
		p.status.Version, p.status.AppliedRevision, p.status.Settled, p.status.Upgrade = "", "", "", nil
	}
	return nil
}

func (p *pass) syncWorkspace(ctx context.Context, stored []variables.Value) error {
	synced, err := p.keeper.Sync(ctx, stored)
	p.Workspace.WorkingDirectory = synced.WorkingDirectory
	return p.inOffering(err)
}

// inOffering tells a developer that an error is not about the instance's own spec.
func (p *pass) inOffering(err error) error {
	if err == nil || reconcile.Transient(err) || reconcile.NameTaken(err) {
		return err
	}
	return fmt.Errorf("in the managedWorkspace of Offering %q: %w", p.offering.Name, err)
}

// project returns that of the namespace's Team. A workspace stays there when the Team goes, which may only be a rename:
// another project has other credentials.
func (p *pass) project(ctx context.Context) (*v1alpha2.ProjectRef, error) {
	home := p.offering.HomeNamespace()
	topic := teamTopic(home, p.Org, p.Namespace)
	p.Await(topic)
	var list v1alpha1.TeamList
	if err := p.Kube.List(ctx, &list, client.MatchingFields{teamIndex: topic}); err != nil {
		return nil, err
	}
	// One that is being deleted may be waiting for its workspaces to leave.
	list.Items = slices.DeleteFunc(list.Items, func(team v1alpha1.Team) bool { return !team.DeletionTimestamp.IsZero() })
	var teams []string
	for _, team := range list.Items {
		// One that has none may be the other half of a rename.
		if team.Status.ProjectID != "" {
			teams = append(teams, team.Name)
		}
	}
	switch {
	case len(teams) > 1:
		return nil, reconcile.Stall(ReasonNoTeam, "Teams %q and %q in namespace %q both have this namespace",
			slices.Min(teams), slices.Max(teams), home)
	case len(teams) == 0 && len(list.Items) > 0 && p.status.ProjectID == "":
		return nil, reconcile.Expect(reconcile.ReasonDependency, "Waiting for Team %s/%s to have its project", home, list.Items[0].Name)
	}
	for _, team := range list.Items {
		p.status.ProjectID = cmp.Or(team.Status.ProjectID, p.status.ProjectID)
	}
	if projectID := p.status.ProjectID; projectID != "" {
		return &v1alpha2.ProjectRef{ID: projectID}, nil
	}
	if fallback := p.offering.Spec.ManagedWorkspace.Project; fallback != nil {
		return fallback, nil
	}
	return nil, reconcile.Expect(ReasonNoTeam,
		"No Team in namespace %q has namespace %q, and Offering %q has no managedWorkspace.project for those without one",
		home, p.Namespace, p.offering.Name)
}
