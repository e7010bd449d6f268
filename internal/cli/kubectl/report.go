package kubectl

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/api/v1alpha2"
)

// settleTime is how long the status and the ConfigMap may disagree, as the operator writes one after the other.
const settleTime = 2 * time.Second

var errUnsettled = errors.New("it is not as the operator wrote it for this run")

// account is a run with the texts of its report.
type account struct {
	run
	texts map[string]string
	// problem is why the texts cannot be shown.
	problem error
}

// accounts returns the chosen runs, and may bring the object up to date for that.
func (c *cluster) accounts(ctx context.Context, obj *object, choose func(*object) ([]run, error)) ([]account, error) {
	for deadline := time.Now().Add(settleTime); ; {
		chosen, err := choose(obj)
		if err != nil {
			return nil, err
		}
		all, settled := make([]account, len(chosen)), true
		for i, r := range chosen {
			all[i] = c.accountOf(ctx, r)
			unreported := r.planID != "" && r.report.Digest == "" && r.report.Missing == ""
			settled = settled && !unreported && !errors.Is(all[i].problem, errUnsettled)
		}
		if settled || time.Now().After(deadline) {
			return all, nil
		}
		if err := pause(ctx, pollInterval); err != nil {
			return nil, err
		}
		if err := c.reread(ctx, obj); err != nil {
			return nil, err
		}
	}
}

// accountOf trusts a ConfigMap, which many may edit, only as far as the status vouches for it.
func (c *cluster) accountOf(ctx context.Context, r run) account {
	if r.report.ConfigMap == "" {
		return account{run: r}
	}
	stored, err := c.typed.CoreV1().ConfigMaps(c.namespace).Get(ctx, r.report.ConfigMap, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && v1alpha2.ReportDigest(stored.Data) != r.report.Digest) {
		err = errUnsettled
	}
	if err != nil {
		return account{run: r, problem: fmt.Errorf("ConfigMap %s is not shown: %w", r.report.ConfigMap, err)}
	}
	return account{run: r, texts: stored.Data}
}
