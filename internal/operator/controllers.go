package operator

import (
	"time"

	"github.com/loam-iac/loam/internal/operator/agentpool"
	"github.com/loam-iac/loam/internal/operator/agenttoken"
	"github.com/loam-iac/loam/internal/operator/module"
	"github.com/loam-iac/loam/internal/operator/offering"
	"github.com/loam-iac/loam/internal/operator/policyset"
	"github.com/loam-iac/loam/internal/operator/project"
	"github.com/loam-iac/loam/internal/operator/reconcile"
	"github.com/loam-iac/loam/internal/operator/runscollector"
	"github.com/loam-iac/loam/internal/operator/stack"
	"github.com/loam-iac/loam/internal/operator/team"
	"github.com/loam-iac/loam/internal/operator/variableset"
	"github.com/loam-iac/loam/internal/operator/workspace"
)

// Controller is one kind's controller. Its name is the one in --controllers, --NAME-workers and
// --NAME-sync-period.
type Controller struct {
	Name string
	reconcile.Options
	Setup func(env *reconcile.Env, options reconcile.Options) error
}

// Controllers returns every controller, with its defaults.
func Controllers() []Controller {
	every := func(period time.Duration) reconcile.Options { return reconcile.Options{Workers: 1, SyncPeriod: period} }
	return []Controller{
		{"agent-pool", every(30 * time.Second), agentpool.Setup},
		{"agent-token", every(15 * time.Minute), agenttoken.Setup},
		{"module", every(5 * time.Minute), module.Setup},
		{"offering", reconcile.Options{Workers: 4, SyncPeriod: 5 * time.Minute}, offering.Setup},
		{"policy-set", every(5 * time.Minute), policyset.Setup},
		{"project", every(5 * time.Minute), project.Setup},
		{"runs-collector", every(15 * time.Second), runscollector.Setup},
		{"stack", every(5 * time.Minute), stack.Setup},
		{"team", every(5 * time.Minute), team.Setup},
		{"variable-set", every(5 * time.Minute), variableset.Setup},
		{"workspace", every(5 * time.Minute), workspace.Setup},
	}
}
