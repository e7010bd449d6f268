// Package operator runs the controllers. Each kind has a package below this one, on the frame in reconcile.
package operator

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/loam-iac/loam/api/loam/v1alpha1"
	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runs/report"
	"github.com/loam-iac/loam/internal/operator/tfeclient"
)

// DefaultLease is the HCP Terraform Operator's own, so that the two never act at once.
const DefaultLease = "hashicorp-hcp-terraform-operator"

// Options configure the operator.
type Options struct {
	Server      tfeclient.Options
	Controllers []Controller
	// Namespaces limits the operator to these. Empty means all.
	Namespaces []string
	// SyncPeriod is the longest that any object goes without a pass.
	SyncPeriod time.Duration
	// PollInterval is the time between looks at a run in progress, without an event stream.
	PollInterval time.Duration
	// AgentImage is the image of an AgentPool's agents against loam's server, unless the pool names one.
	AgentImage string
	// DeletionDelay is how long a deletion that would destroy something waits for a renamed object to appear.
	DeletionDelay time.Duration
	// OfferingGroups are the API groups in which Offerings may serve kinds. A star stands for all.
	OfferingGroups []string
	// PlatformNamespaces are those whose Teams may put a token into any namespace.
	PlatformNamespaces []string

	// MetricsAddress and ProbeAddress are "0" to serve nothing.
	MetricsAddress, ProbeAddress string
	// MetricsCertDir holds tls.crt and tls.key. Without them the certificate is self-signed.
	MetricsCertDir string
	LeaderElect    bool
	LeaseName      string
	// LeaseNamespace defaults to the Pod's own.
	LeaseNamespace string

	Log *slog.Logger
	// Clock defaults to the real one.
	Clock clock.PassiveClock
	// OnStarted, if set, is called once the caches are filled.
	OnStarted func()
}

// Scheme returns the kinds that the operator knows.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(v1alpha2.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

// Run runs the operator until the context ends.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	clients, err := tfeclient.NewPool(options.Server)
	if err != nil {
		return err
	}
	mgr, err := manager.New(cluster, managerOptions(options))
	if err != nil {
		return err
	}
	env, err := reconcile.NewEnv(mgr, clients, options.Namespaces)
	if err != nil {
		return err
	}
	env.PollInterval, env.AgentImage, env.DeletionDelay = options.PollInterval, options.AgentImage, options.DeletionDelay
	env.OfferingGroups, env.PlatformNamespaces = options.OfferingGroups, options.PlatformNamespaces
	if options.Clock != nil {
		env.Clock = options.Clock
	}
	for _, controller := range options.Controllers {
		err := controller.Setup(env, controller.Options)
		if meta.IsNoMatchError(err) {
			return fmt.Errorf("%w; install the CRDs with %q", err, reconcile.InstallCRDs)
		}
		if err != nil {
			return fmt.Errorf("setting up the %s controller: %w", controller.Name, err)
		}
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("caches", cachesSynced(mgr)); err != nil {
		return err
	}
	go func() {
		if options.OnStarted != nil && mgr.GetCache().WaitForCacheSync(ctx) {
			options.OnStarted()
		}
	}()
	return mgr.Start(ctx)
}

func managerOptions(options Options) manager.Options {
	return manager.Options{
		Scheme: Scheme(),
		Logger: logr.FromSlogHandler(options.Log.Handler()),
		Cache: cache.Options{
			SyncPeriod: &options.SyncPeriod, DefaultNamespaces: reconcile.CacheNamespaces(options.Namespaces),
			DefaultTransform: report.Uncache,
		},
		Client: client.Options{
			FieldOwner: reconcile.FieldOwner,
			Cache:      &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}}},
		},
		// Names are checked per process, and a process may start the operator more than once.
		Controller: config.Controller{SkipNameValidation: new(true)},
		Metrics: metricsserver.Options{
			BindAddress: options.MetricsAddress, SecureServing: true, CertDir: options.MetricsCertDir,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              options.LeaseName,
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	}
}

func cachesSynced(mgr manager.Manager) healthz.Checker {
	return func(req *http.Request) error {
		ctx, cancel := context.WithTimeout(req.Context(), time.Second)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return context.Cause(ctx)
		}
		return nil
	}
}
