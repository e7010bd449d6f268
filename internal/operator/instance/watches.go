package instance

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/variables"
)

const teamIndex = "instance.team"

// Watches wake the instances of all Offerings.
var Watches = []reconcile.Watch{
	variables.ModuleWatch,
	{
		Object: &v1alpha1.Offering{},
		Topics: func(obj client.Object) []string { return []string{offeringTopic(obj.GetName())} },
		Digest: func(obj client.Object) string {
			o := obj.(*v1alpha1.Offering)
			newest := ""
			if len(o.Status.Revisions) > 0 {
				newest = o.Status.Revisions[0].ID
			}
			return fmt.Sprint(o.Generation, newest, o.Status.OrderRevision)
		},
	},
	{Object: &v1alpha1.Offering{}, Topics: turnTopics, Digest: func(client.Object) string { return "" }},
	{
		Object: &corev1.Namespace{},
		Topics: func(obj client.Object) []string { return []string{namespaceTopic(obj.GetName())} },
		Digest: func(obj client.Object) string { return fmt.Sprint(obj.GetLabels()) },
	},
	{
		Object: &v1alpha1.Team{}, Index: teamIndex, Topics: teamTopics,
		Digest: func(obj client.Object) string {
			return fmt.Sprint(obj.GetGeneration(), obj.(*v1alpha1.Team).Status.ProjectID)
		},
	},
}

func offeringTopic(name string) string       { return "offering/" + name }
func turnTopic(offering, key string) string  { return "turn/" + offering + "/" + key }
func namespaceTopic(namespace string) string { return "namespace/" + namespace }

// FleetTopic fires when one of an Offering's instances comes, goes, is edited, or gets further in a rollout.
func FleetTopic(offering string) string { return "fleet/" + offering }

func turnTopics(obj client.Object) (topics []string) {
	if rollout := obj.(*v1alpha1.Offering).Status.Rollout; rollout != nil {
		for _, key := range rollout.Turns {
			topics = append(topics, turnTopic(obj.GetName(), key))
		}
	}
	return topics
}

func teamTopic(home, org, namespace string) string {
	return strings.ToLower("team/" + home + "/" + org + "/" + namespace)
}

func teamTopics(obj client.Object) (topics []string) {
	team := obj.(*v1alpha1.Team)
	for _, namespace := range team.Namespaces() {
		topics = append(topics, teamTopic(team.Namespace, team.Spec.Organization, namespace))
	}
	return topics
}

func producerTopic(kind schema.GroupKind, key client.ObjectKey) string {
	return "instance/" + kind.String() + "/" + key.String()
}

func producerWatch(api v1alpha1.OfferingAPI) reconcile.Watch {
	return reconcile.Watch{
		Object: &offered.Instance{},
		Topics: func(obj client.Object) []string {
			return []string{producerTopic(api.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj))}
		},
		Digest: func(obj client.Object) string {
			i := obj.(*offered.Instance)
			return variables.Producer{Object: i, Call: &i.Status.ModuleStatus, Published: i.Status.Published}.Digest()
		},
	}
}

func fleetWatch(offering string) reconcile.Watch {
	return reconcile.Watch{
		Object: &offered.Instance{},
		Topics: func(client.Object) []string { return []string{FleetTopic(offering)} },
		Digest: func(obj client.Object) string {
			i := obj.(*offered.Instance)
			progress := ptr.Deref(i.Status.Upgrade, v1alpha1.Upgrade{}).UpgradeProgress
			return fmt.Sprint(i.Generation, i.Annotations[v1alpha2.AnnotationPaused], i.Status.Revision, i.Status.AppliedRevision, progress)
		},
	}
}

// trim keeps what the watches and the rollout look at. A pass reads the whole object anew.
func trim(i *offered.Instance) {
	i.Spec = nil
	delete(i.Annotations, corev1.LastAppliedConfigAnnotation)
	s := &i.Status
	s.Outputs, s.Workspace, s.ConfigurationVersion, s.Module = nil, v1alpha2.WorkspaceStatus{}, nil, nil
	for n := range s.Conditions {
		s.Conditions[n].Message = ""
	}
	if s.Run != nil {
		s.Run = &v1alpha2.RunStatus{ID: s.Run.ID}
	}
	if s.Upgrade != nil {
		s.Upgrade.Preview = v1alpha2.ModuleStatus{}
	}
}
