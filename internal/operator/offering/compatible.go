package offering

import (
	"context"
	"fmt"
	"slices"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
	"github.com/loam-iac/loam/internal/operator/instance"
	"github.com/loam-iac/loam/internal/operator/offered"
	"github.com/loam-iac/loam/internal/operator/offering/schema"
	"github.com/loam-iac/loam/internal/operator/reconcile"
)

// checkInstances refuses a version that one of them would not fit, or that lacks an output which an instance takes.
// The API server would drop a field that the kind has lost.
func (p *pass) checkInstances(ctx context.Context, c *candidate) error {
	p.Await(p.fleetTopic())
	checker, err := schema.NewChecker(c.kind.CRD)
	if err != nil {
		return err
	}
	const longestComplaint = 300
	broken, err := p.starved(ctx, c)
	if err != nil {
		return err
	}
	err = offered.Each(ctx, p.Dynamic, p.object, "", func(i *offered.Instance) {
		if err := checker.Check(i.Spec); err != nil {
			broken = append(broken, i.Key()+": "+plaintext.Shorten(err.Error(), longestComplaint))
		}
	})
	if err != nil || len(broken) == 0 {
		return err
	}
	return reconcile.Stall(ReasonIncompatible, "Version %s is refused until these instances fit it:\n%s",
		c.revision.Version, enumerate(broken, "\n"))
}

// starved names the instances, of any kind, that take an output which the newest revision has and the candidate lacks.
func (p *pass) starved(ctx context.Context, c *candidate) (complaints []string, err error) {
	lost := map[string]bool{}
	for _, revision := range p.status.Revisions[:min(len(p.status.Revisions), 1)] {
		for _, output := range revision.Outputs {
			if !slices.ContainsFunc(c.revision.Outputs, func(kept v1alpha2.ModuleOutput) bool { return kept.Name == output.Name }) {
				lost[output.Name] = true
			}
		}
	}
	if len(lost) == 0 {
		return nil, nil
	}
	all, err := offered.Serving(ctx, p.Kube)
	for n := range all {
		if !p.env.ActsIn(all[n].HomeNamespace()) {
			continue
		}
		p.Await(instance.FleetTopic(all[n].Name))
		err := offered.Each(ctx, p.Dynamic, &all[n], "", func(i *offered.Instance) {
			sources, _ := i.ValuesFrom() // The API server has checked them.
			for _, source := range sources {
				if ref := source.OutputRef; ref != nil && lost[ref.Output] && i.KindOf(*ref) == p.object.Spec.API.GroupVersionKind().GroupKind() {
					complaints = append(complaints, fmt.Sprintf("%s %s: it takes the output %q", all[n].Spec.API.Kind, i.Key(), ref.Output))
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return complaints, err
}
