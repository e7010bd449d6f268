package e2e

import (
	"slices"
	"strings"
	"testing"

	tfe "github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/loam-iac/loam/internal/agent/agenttest"
	"github.com/loam-iac/loam/internal/execution/runner/runnertest"
)

// pool is an AgentPool whose Pods run.
type pool struct {
	*shell
	runner   *podRunner
	name, id string
}

func TestAgentPools(t *testing.T) {
	t.Parallel()
	runner := runPods(sharedShell(t))
	for name, c := range map[string]struct {
		spec string
		test func(*testing.T, pool)
	}{
		"from-zero": {
			"agentDeployment: {}, autoscaling: {minReplicas: 0, maxReplicas: 1, cooldownPeriodSeconds: 1, targetWorkspaces: [{name: " +
				"from-zero}]}", fromZeroAndBack,
		},
		"shrinking": {"agentDeployment: {}, autoscaling: {minReplicas: 3, maxReplicas: 3, cooldownPeriodSeconds: 0}", shrinkAroundAnApply},
		"rolling":   {"agentDeployment: {}", rollDuringAnApply},
		"evicted":   {"agentDeployment: {spec: {terminationGracePeriodSeconds: 12, containers: [{name: agent}]}}", evictDuringAnApply},
	} {
		t.Run(name, func(t *testing.T) {
			p := pool{shell: sharedShell(t), runner: runner, name: name}
			p.apply(manifest("AgentPool", name, "name: %s, agentTokens: [{name: main}], %s", name, c.spec))
			p.wait("agentpool/"+name, "condition=Ready")
			p.id = p.get("agentpool/"+name, ".status.agentPoolID")
			c.test(t, p)
		})
	}
}

func (p pool) patch(spec string) {
	p.run("kubectl", "patch", "agentpool/"+p.name, "--type=merge", "-p", `{"spec": `+spec+`}`)
}

func (p pool) deletionCost(pod string) string {
	return p.get("pod/"+pod, `.metadata.annotations.controller\.kubernetes\.io/pod-deletion-cost`)
}

func (p pool) awaitPods(count int) (names []string) {
	p.t.Helper()
	p.eventually(func(c *assert.CollectT) {
		list, err := p.runner.pods().List(p.t.Context(), metav1.ListOptions{LabelSelector: "agentpool.app.terraform.io/pool-name=" + p.name})
		require.NoError(c, err)
		names = nil
		for _, pod := range list.Items {
			names = append(names, pod.Name)
		}
		assert.Len(c, names, count)
	})
	return names
}

func (p pool) awaitAgents(statuses ...string) {
	p.t.Helper()
	api := p.api()
	p.eventually(func(c *assert.CollectT) {
		agents, err := api.Agents.List(p.t.Context(), p.id, nil)
		require.NoError(c, err)
		var have []string
		for _, agent := range agents.Items {
			have = append(have, agent.Status)
		}
		assert.ElementsMatch(c, statuses, have)
	})
}

// heldApply is an apply that one of the pool's Pods is in the middle of.
type heldApply struct {
	*agenttest.Workspace
	gate     runnertest.Gate
	run, pod string
	state    func() podProcess
}

func (p pool) holdApply() heldApply {
	h := heldApply{gate: runnertest.NewGate(p.t)}
	h.Workspace = agenttest.NewWorkspace(p.t, p.api(), p.name, p.id, h.gate.Apply())
	h.run = h.Run()
	h.pod, h.state = p.runner.find(h.gate.Reached(p.t))
	return h
}

func fromZeroAndBack(t *testing.T, p pool) {
	require.Equal(t, "0", p.get("deployment/agents-of-from-zero", ".spec.replicas"))
	require.Contains(t, p.describe("agentpool/from-zero"), "targetWorkspaces[0] (from-zero): no such workspace")

	p.apply(workspaceAndModule("from-zero", gitSource(t, quickModule),
		"applyMethod: auto, executionMode: agent, agentPool: {name: from-zero}"))
	p.wait("module/from-zero", "condition=Ready")
	p.awaitPods(0)
	p.awaitAgents("exited")
	p.wait("agentpool/from-zero", "condition=TargetsFound")
	events := p.run("kubectl", "get", "events", "--field-selector=involvedObject.name=from-zero,reason=Scaled", "-o",
		`jsonpath={range .items[*]}{.message}{"\n"}{end}`)
	require.Equal(t, []string{"Scaled from 0 to 1: 1 run needs an agent", "Scaled from 1 to 0: 0 runs need an agent"},
		slices.Sorted(slices.Values(strings.Split(events, "\n"))))
}

func shrinkAroundAnApply(t *testing.T, p pool) {
	p.awaitAgents("idle", "idle", "idle")
	h := p.holdApply()
	p.patch(`{"autoscaling": {"minReplicas": 0}}`)
	require.Equal(t, []string{h.pod}, p.awaitPods(1))
	require.Equal(t, "1000", p.deletionCost(h.pod))
	p.awaitAgents("busy", "exited", "exited")
	require.False(t, h.state().terminated)

	h.gate.Open(t)
	h.Await(h.run, tfe.RunApplied)
	p.awaitPods(0)
}

func rollDuringAnApply(t *testing.T, p pool) {
	h := p.holdApply()
	p.patch(`{"agentDeployment": {"labels": {"release": "next"}}}`)
	p.awaitAgents("busy", "idle")
	p.eventually(func(c *assert.CollectT) { assert.True(c, h.state().terminated) })
	require.Equal(t, "1000", p.deletionCost(h.pod))

	h.gate.Open(t)
	h.Await(h.run, tfe.RunApplied)
	require.NotEqual(t, []string{h.pod}, p.awaitPods(1))
	p.awaitAgents("exited", "idle")
}

func evictDuringAnApply(t *testing.T, p pool) {
	h := p.holdApply()
	p.run("kubectl", "delete", "pod/"+h.pod)
	require.False(t, h.state().killed)
	h.Await(h.run, tfe.RunErrored)
	require.Contains(t, h.Log(h.run), "its grace period of 12s was about to end")
	require.ElementsMatch(t, []string{"terraform_data.first", "terraform_data.held"}, h.Resources())
}
