package stack

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/loam-iac/loam/internal/operator/outputs"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// LabelStackID is on the ConfigMap and the Secret.
const LabelStackID = "stackID"

// tryOutputs publishes what has succeeded while other deployments have not. A failure holds up no run and no
// approval: the last step meets it again, and reports it.
func (p *pass) tryOutputs(ctx context.Context) error {
	if p.publishOutputs(ctx) != nil && busy(p.seen) {
		p.Soon()
	}
	return nil
}

func (p *pass) publishOutputs(ctx context.Context) error {
	read := sync.OnceValues(func() ([]tfeclient.Output, error) { return p.readOutputs(ctx) })
	// Empty objects would let a Pod start before there is anything to give it.
	if p.status.Outputs == nil && !slices.ContainsFunc(p.seen.Deployments, succeeded) {
		if values, err := read(); len(values) == 0 {
			return err
		}
	}
	var runs []string
	for _, d := range p.seen.Deployments {
		runs = append(runs, d.RunID, strconv.FormatBool(succeeded(d)))
	}
	return outputs.Source{
		Version: reconcile.Digest(runs), Label: LabelStackID, ID: p.status.ID,
		Read: func(context.Context) ([]tfeclient.Output, error) { return read() },
	}.Publish(ctx, p.Pass, p.object.OutputsName(), &p.status.Outputs)
}

func (p *pass) readOutputs(ctx context.Context) (values []tfeclient.Output, err error) {
	all, err := p.TFE.StackOutputs(ctx, p.status.ID)
	for deployment, own := range all {
		for name, output := range own {
			values = append(values, tfeclient.Output{
				Name: deployment + "." + name, Sensitive: output.Sensitive, Undeclared: output.Undeclared, Value: output.Value,
			})
		}
	}
	return values, err
}
