package agentpool

import (
	"flag"
	"testing"
	"time"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/loam-iac/loam/api/v1alpha2"
)

func TestDecide(t *testing.T) {
	usual := policy{min: 1, max: 4, downCooldown: 5 * time.Minute}
	for name, c := range map[string]struct {
		policy policy
		facts  facts
		want   decision
	}{
		"up in the cooldown": {usual, facts{replicas: 1, demand: 3}, decision{replicas: 3, reason: "3 runs need an agent"}},
		"up to the maximum": {
			usual, facts{replicas: 1, demand: 9}, decision{replicas: 4, reason: "9 runs need an agent, and the spec allows 4"},
		},
		"up to the limit": {
			usual, facts{replicas: 1, demand: 9, limit: 2}, decision{replicas: 2, reason: "9 runs need an agent, and the organization allows 2"},
		},
		"down to the minimum": {
			usual, facts{replicas: 3, sinceScaled: time.Hour}, decision{replicas: 1, reason: "0 runs need an agent, and minReplicas is 1"},
		},
		"down to the busy": {
			usual, facts{replicas: 4, demand: 1, busy: 2, sinceScaled: time.Hour},
			decision{replicas: 2, reason: "1 run needs an agent, but 2 agents are busy"},
		},
		"down to a new bound": {
			usual, facts{replicas: 6, sinceScaled: time.Minute}, decision{replicas: 4, reason: "the bounds are 1 to 4", wait: 4 * time.Minute},
		},
		"fixed replicas": {policy{min: 2, max: 2}, facts{replicas: 5}, decision{replicas: 2, reason: "the spec asks for 2"}},
		"explicit up cooldown": {
			policy{min: 1, max: 4, upCooldown: time.Minute}, facts{demand: 3},
			decision{replicas: 1, reason: "the bounds are 1 to 4", wait: time.Minute},
		},
	} {
		require.Equal(t, c.want, decide(c.policy, c.facts), name)
	}
}

func TestDecideProperties(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "5000"))
	small := rapid.Int32Range(0, 6)
	duration := rapid.Map(rapid.IntRange(0, 4), func(n int) time.Duration { return time.Duration(n) * time.Minute })
	rapid.Check(t, func(t *rapid.T) {
		p := policy{min: small.Draw(t, "min"), upCooldown: duration.Draw(t, "up"), downCooldown: duration.Draw(t, "down")}
		p.max = p.min + small.Draw(t, "range")
		f := facts{
			replicas: 2 * small.Draw(t, "replicas"), demand: small.Draw(t, "demand"), busy: small.Draw(t, "busy"),
			partial: rapid.Bool().Draw(t, "partial"), limit: small.Draw(t, "limit"), sinceScaled: duration.Draw(t, "since"),
		}
		d := decide(p, f)
		ceiling := p.max
		if f.limit > 0 {
			ceiling = min(ceiling, f.limit)
		}
		floor := min(p.min, ceiling)

		require.GreaterOrEqual(t, d.replicas, floor, "never below the minimum")
		require.GreaterOrEqual(t, d.replicas, min(f.busy, f.replicas), "never fewer than the busy agents")
		require.LessOrEqual(t, d.replicas, max(ceiling, f.replicas), "never raised above the ceiling")
		require.NotEmpty(t, d.reason)
		if f.partial {
			require.GreaterOrEqual(t, d.replicas, f.replicas, "a partial listing never scales down")
		} else {
			require.LessOrEqual(t, d.replicas, max(ceiling, f.busy), "above the ceiling only for busy agents")
		}
		if f.sinceScaled >= p.upCooldown {
			require.GreaterOrEqual(t, d.replicas, min(f.demand, ceiling), "demand never waits for the scale-down cooldown")
		}
		if f.sinceScaled < p.downCooldown {
			require.GreaterOrEqual(t, d.replicas, min(f.replicas, ceiling), "no shrinking within the cooldown")
		}

		more := f
		more.demand++
		require.GreaterOrEqual(t, decide(p, more).replicas, d.replicas, "more demand never gives fewer agents")

		again := f
		again.replicas = d.replicas
		require.Equal(t, d.replicas, decide(p, again).replicas, "the same facts cause no second change")

		idle := facts{replicas: f.replicas, limit: f.limit, sinceScaled: f.sinceScaled}
		first := decide(p, idle)
		require.LessOrEqual(t, first.wait, max(p.downCooldown, 0))
		idle.replicas, idle.sinceScaled = first.replicas, idle.sinceScaled+first.wait
		require.Equal(t, floor, decide(p, idle).replicas, "with no demand, at the minimum once the cooldown is over")
	})
}

func TestTargets(t *testing.T) {
	workspace := &tfe.Workspace{ID: "ws-1", Name: "net-prod-eu"}
	for target, want := range map[v1alpha2.TargetWorkspace]bool{
		{ID: "ws-1"}: true, {ID: "ws-2"}: false, {Name: "Net-prod-eu"}: true, {Name: "net"}: false, {}: false,
		{WildcardName: "net-*"}: true, {WildcardName: "*-eu"}: true, {WildcardName: "*prod*"}: true, {WildcardName: "*"}: true,
		{WildcardName: "prod*"}: false, {WildcardName: "*prod"}: false, {WildcardName: "net"}: false,
	} {
		require.Equal(t, want, targeted([]v1alpha2.TargetWorkspace{target}, workspace), "%+v", target)
	}
	require.True(t, targeted(nil, workspace))
}
