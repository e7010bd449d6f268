package kubectl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// decision is what a person asks of the operator about some runs, by annotation.
type decision struct {
	selection
	timeout time.Duration

	// open tells whether the decision applies to a run, and stays true until the operator has carried it out.
	open func(run) bool
	// otherwise ends the error for an object without such a run.
	otherwise string
	// name returns the ID by which the annotation names a run.
	name func(run) string

	// ids are the names of the runs that were chosen, and annotations what asks for the decision on those.
	ids         []string
	annotations map[string]*string
}

func (d *decision) bind(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&d.timeout, "timeout", time.Minute, "how long to wait for the operator; 0 does not wait")
}

// choose returns the runs that the decision is about.
func (d *decision) choose(obj *object) ([]run, error) {
	all, err := d.from(obj)
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(slices.Clone(all), func(r run) bool { return !d.open(r) })
	if len(open) == 0 {
		return nil, fmt.Errorf("%s; %s", all[0].title(obj), d.otherwise)
	}
	return open, nil
}

// stillOpen returns those of the chosen runs that the decision applies to now.
func (d *decision) stillOpen(obj *object) (open []string) {
	for _, r := range slices.Concat(obj.runs(false), obj.runs(true)) {
		if d.open(r) && slices.Contains(d.ids, d.name(r)) {
			open = append(open, d.name(r))
		}
	}
	return open
}

// record sets the annotations, as long as each of the runs is as it was when it was chosen.
func (p *plugin) record(ctx context.Context, obj *object, d *decision, dryRun ...string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := p.reread(ctx, obj); err != nil {
			return err
		}
		open := d.stillOpen(obj)
		for _, id := range d.ids {
			if !slices.Contains(open, id) {
				return fmt.Errorf("%s has moved on in the meantime, so nothing was done. %s", id, obj.standing())
			}
		}
		return p.annotate(ctx, obj, d.annotations, dryRun...)
	})
}

// rehearse finds out whether the cluster would refuse the annotations.
func (p *plugin) rehearse(ctx context.Context, obj *object, d *decision) error {
	return p.record(ctx, obj, d, metav1.DryRunAll)
}

// await returns once the operator has carried the decision out, and takes the annotations off again: left on the
// object, one person's name would keep another from restoring or copying it. Gone is true if the object went meanwhile.
func (p *plugin) await(ctx context.Context, obj *object, d *decision) (gone bool, err error) {
	for deadline := time.Now().Add(d.timeout); len(d.stillOpen(obj)) > 0; {
		if time.Now().After(deadline) {
			return false, fmt.Errorf("the request stands, but has not been carried out within %s. %s", d.timeout, obj.standing())
		}
		if err := pause(ctx, pollInterval); err != nil {
			return false, err
		}
		if err := p.reread(ctx, obj); err != nil {
			return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
		}
	}
	return false, p.withdraw(ctx, *obj, d.annotations)
}

// withdraw removes annotations, unless somebody has changed one since. It reads into its own copy of the object.
func (p *plugin) withdraw(ctx context.Context, obj object, annotations map[string]*string) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := p.reread(ctx, &obj); err != nil {
			return err
		}
		removal := map[string]*string{}
		for key, value := range annotations {
			if obj.Annotations[key] != *value {
				return nil
			}
			removal[key] = nil
		}
		return p.annotate(ctx, &obj, removal)
	}))
}

// confirm asks a question that only "yes" answers.
func (p *plugin) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(p.notes, "\n%s Only \"yes\" does: ", question)
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(p.in).ReadString('\n') // At the end of the input it is empty.
		answered <- answer
	}()
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case answer := <-answered:
		if answer == "" {
			return errors.New("nobody is there to answer; --yes approves without asking")
		}
		if !strings.EqualFold(strings.TrimSpace(answer), "yes") {
			return errors.New("nothing was approved")
		}
		return nil
	}
}
