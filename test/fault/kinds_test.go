package fault

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// kind is one kind of fault. The round mends whatever it has broken.
type kind struct {
	name   string
	strike func(*round)
	// needs is empty for a fault that suits either database.
	needs database
	// firstBefore, if set, is the agent's route before which the kind's first round strikes.
	firstBefore string
	// sidelinesAgent is whether the spare agent can carry on before the fault is mended.
	sidelinesAgent, aimsAtOperator, fillsDisk, needsBucket bool
}

var kinds = []kind{
	{name: "kill the agent", sidelinesAgent: true, strike: func(r *round) { r.agent.kill(r.t) }},
	{name: "kill the agent's worker", strike: func(r *round) {
		if tree := r.agent.tree(r.t); len(tree) > 1 {
			runnertest.Kill(tree[1])
		}
	}},
	{name: "kill the engine", strike: func(r *round) {
		if tree := r.agent.tree(r.t); len(tree) > 2 {
			runnertest.Kill(tree[2])
			r.engineKilled = true
		}
	}},
	{name: "kill the agent with its worker and engine", sidelinesAgent: true, strike: func(r *round) {
		r.agent.killAll(r.t)
		r.engineKilled = true
	}},
	{name: "lose the agent's machine and disk", strike: func(r *round) {
		r.agent.killAll(r.t)
		r.engineKilled, r.diskLost = true, true
		require.NoError(r.t, os.RemoveAll(filepath.Join(r.agentDisk.dir, "runs")))
	}},
	{name: "kill one of two servers", needs: postgres, strike: func(r *round) { r.servers[r.server].kill(r.t) }},
	{name: "kill the only server", needs: sqlite, strike: func(r *round) { r.servers[0].kill(r.t) }},
	{name: "kill the operator", aimsAtOperator: true, strike: func(r *round) { r.operator.kill(r.t) }},
	{name: "cut the agent off", firstBefore: agentproto.RouteProgress, sidelinesAgent: true, strike: func(r *round) { r.agentLink.cut() }},
	{name: "cut the operator off", aimsAtOperator: true, strike: func(r *round) {
		r.operatorLink.cut()
		r.clusterLink.cut()
	}},
	{name: "cut the servers off from PostgreSQL", needs: postgres, strike: func(r *round) { r.databaseLink.cut() }},
	{name: "delay every connection", strike: func(r *round) {
		for _, l := range r.links {
			l.delay(r.lag)
		}
	}},
	{name: "stall the agent's connections", sidelinesAgent: true, strike: func(r *round) { r.agentLink.delay(patience) }},
	{name: "crash PostgreSQL", needs: postgres, strike: func(r *round) { r.postgres.Crash() }},
	{name: "slow the bucket", needsBucket: true, firstBefore: agentproto.RoutePutState, strike: func(r *round) {
		r.bucket.strike(slowBucket(lease + r.lag))
	}},
	{name: "fail the bucket", needsBucket: true, firstBefore: agentproto.RoutePutState, strike: func(r *round) {
		r.bucket.strike(failingBucket())
	}},
	{name: "fill the bucket", needsBucket: true, firstBefore: agentproto.RoutePutState, strike: func(r *round) {
		r.bucket.strike(fullBucket)
	}},
	{name: "fill the agent's disk", fillsDisk: true, strike: func(r *round) { r.agentDisk.fill(r.t) }},
	{name: "fill the server's disk", needs: sqlite, fillsDisk: true, strike: func(r *round) {
		r.emptyWriteAheadLog(r.t)
		r.serverDisk.fill(r.t)
	}},
}
