// Package migrate moves a cluster from the v1 operator to loam, and back.
//
// It keeps no journal. Every write leaves the cluster in a state from which Prepare works out what is left.
package migrate

import (
	"context"
	"fmt"
	"io"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loam-iac/loam/internal/operator"
	"github.com/loam-iac/loam/internal/operator/migrate/convert"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// LabelMigrated is on each object that the migration converts or makes.
const LabelMigrated = "loam.dev/migrated-from"

// Options say where things are.
type Options struct {
	convert.Options
	// CredentialsSecret holds v1's CLI configuration.
	CredentialsSecret string
	// V1Namespace has v1's Secrets. Empty means each object's own, or else the only one that has them.
	V1Namespace string
	// Address is the server's URL. Empty means the only host in the credentials.
	Address string
	// Backup is the path of the backup.
	Backup string
	// PlanTimeout bounds the wait for the closing plans.
	PlanTimeout time.Duration
	// Progress gets a line for each step.
	Progress io.Writer
}

// cluster is what both directions share.
type cluster struct {
	Options
	config *rest.Config
	kube   client.Client
	crd    *apiextensionsv1.CustomResourceDefinition

	pools    map[string]*tfeclient.Pool
	accesses map[string]*access
}

func open(ctx context.Context, config *rest.Config, options Options) (*cluster, error) {
	scheme := operator.Scheme()
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme, Mapper: fixedMapper(), FieldOwner: "loam-migrate"})
	if err != nil {
		return nil, err
	}
	c := &cluster{Options: options, config: config, kube: kube, pools: map[string]*tfeclient.Pool{}, accesses: map[string]*access{}}
	return c, c.readCRD(ctx)
}

type step struct {
	name string
	run  func(context.Context) error
}

func (c *cluster) run(ctx context.Context, steps []step) error {
	for i, s := range steps {
		fmt.Fprintf(c.Progress, "Step %d of %d: %s\n", i+1, len(steps), s.name)
		if err := s.run(ctx); err != nil {
			return fmt.Errorf("%s: %s\nThe same command goes on from here", s.name, tfeclient.Describe(err))
		}
	}
	return nil
}

func names(steps []step) []string {
	list := make([]string, len(steps))
	for i, s := range steps {
		list[i] = s.name
	}
	return list
}
