package server_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-tfe"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server"
	"github.com/loam-iac/loam/internal/server/store/storetest"
)

var crowdSteps = flag.Int("crowd-steps", 60, "how many things each person of the crowd does")

// crowd is people and agents who act at random on two servers, which answer no request with 500.
type crowd struct {
	t          *testing.T
	servers    [2]*world
	workspaces []string
	poolID     string

	mu sync.Mutex
	// claims counts by job and fence.
	claims map[string]int
	// states are those that a server has acknowledged, by their ids.
	states map[string]string
}

func TestCrowdOnTwoServersKeepsTheGuarantees(t *testing.T) {
	t.Parallel()
	address := storetest.Postgres(t)
	c := &crowd{t: t, claims: map[string]int{}, states: map[string]string{}}
	for i := range c.servers {
		c.servers[i] = newWorld(t, onDatabase(address), func(o *server.Options) { o.Lease, o.SweepInterval = 2*time.Second, time.Second })
	}
	w := c.servers[0]
	for i := range 12 {
		c.workspaces = append(c.workspaces, w.workspace(fmt.Sprint("web-", i), func(o *tfe.WorkspaceCreateOptions) {
			o.AutoApply, o.AutoApplyRunTrigger = new(i%3 > 0), new(true)
		}).ID)
	}
	for _, pair := range [][2]int{{1, 2}, {1, 5}, {4, 2}, {5, 4}} {
		source := &tfe.Workspace{ID: c.workspaces[pair[0]]}
		must(w.api.RunTriggers.Create(w.ctx, c.workspaces[pair[1]], tfe.RunTriggerCreateOptions{Sourceable: source}))
	}
	c.poolID = must(w.api.AgentPools.Create(w.ctx, org, tfe.AgentPoolCreateOptions{Name: new("own"), OrganizationScoped: new(true)})).ID
	own := must(w.api.AgentTokens.Create(w.ctx, c.poolID, tfe.AgentTokenCreateOptions{Description: new("own")}))
	tokens := []string{w.AgentToken, own.Token}

	working, stop := context.WithCancel(t.Context())
	var agents, people sync.WaitGroup
	for i := range uint64(50) {
		a := w.agentWith(tokens[i%2])
		agents.Go(func() { c.work(working, a, rand.New(rand.NewPCG(1, i))) })
	}
	for i := range uint64(6) {
		people.Go(func() { c.meddle(rand.New(rand.NewPCG(2, i))) })
	}
	people.Wait()
	db := must(sql.Open("pgx", address))
	defer db.Close()
	count := func(query string) (n int) {
		require.NoError(t, db.QueryRow(query).Scan(&n), query)
		return n
	}
	assert.Eventually(t, func() bool { return count("SELECT count(*) FROM jobs WHERE status IN ('queued', 'running')") == 0 },
		10*patience, 50*time.Millisecond, "a job is stuck")
	stop()
	agents.Wait()

	for claim, times := range c.claims {
		require.Equal(t, 1, times, claim)
	}
	require.NotEmpty(t, c.states)
	for id, state := range c.states {
		if count("SELECT count(*) FROM workspaces WHERE id = '"+lineageOf(state)+"'") == 1 {
			require.Equal(t, state, string(must(w.api.StateVersions.Download(w.ctx, must(w.api.StateVersions.Read(w.ctx, id)).DownloadURL))))
		}
	}
	for problem, query := range map[string]string{
		"the count of runs is off": "SELECT (SELECT run_count FROM organizations) - count(*) FROM runs",
		"a lock is stuck":          "SELECT count(*) FROM workspaces w JOIN runs r ON r.id = w.locked_by WHERE r.status <> 'planned'",
		"a run waits for no lock": `SELECT count(*) FROM runs r JOIN workspaces w ON w.id = r.workspace_id
			WHERE r.status = 'pending' AND w.locked_by = ''`,
		"a later state is not current": `SELECT count(*) FROM workspaces w JOIN state_versions s ON s.workspace_id = w.id
			WHERE s.status = 'finalized' AND s.sequence > coalesce((SELECT sequence FROM state_versions WHERE id = w.current_state_id), 0)`,
		"two applies overlap": `SELECT count(*) FROM jobs a JOIN runs ra ON ra.id = a.run_id JOIN runs rb ON rb.workspace_id = ra.workspace_id
			JOIN jobs b ON b.id = rb.apply_id WHERE a.phase = 'apply' AND a.id <> b.id AND a.attempts > 0 AND b.attempts > 0
			AND a.started_at <= b.started_at AND b.started_at < a.ended_at`,
		"an apply was repeated": "SELECT count(*) FROM jobs WHERE phase = 'apply' AND attempts > 1",
	} {
		assert.Zero(t, count(query), problem)
	}
	for _, s := range c.servers {
		s.Stop()
	}
	require.Zero(t, count("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"))
	t.Logf("%d claims, %d states, %d runs", len(c.claims), len(c.states), count("SELECT count(*) FROM runs"))
}

func lineageOf(state string) string {
	var file struct{ Lineage string }
	_ = json.Unmarshal([]byte(state), &file)
	return file.Lineage
}

// ask sends a request to either server, and tells whether that succeeded with an answer, or needed none.
func (c *crowd) ask(ctx context.Context, random *rand.Rand, token, route, body string, answer any) bool {
	w := c.servers[random.IntN(2)]
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(ctx, method, w.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := w.HTTP.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode < http.StatusMultipleChoices && (answer == nil || json.Unmarshal(text, answer) == nil)
}

// work plays an agent that now and then falls silent.
func (c *crowd) work(ctx context.Context, a *agent, random *rand.Rand) {
	for ctx.Err() == nil {
		var j agentproto.Job
		if !c.ask(ctx, random, a.token, agentRoute(agentproto.RouteClaim, a.id), "", &j) {
			continue
		}
		c.mu.Lock()
		c.claims[fmt.Sprint(j.ID, " with fence ", j.Fence)]++
		c.mu.Unlock()
		call := func(route, body string, answer any) bool {
			return c.ask(ctx, random, j.Token, agentRoute(route, ""), body, answer)
		}
		if random.IntN(30) == 0 || !call(agentproto.RouteHeartbeat, "{}", nil) {
			continue
		}
		call(agentproto.RouteLog+"?offset=0", strings.Repeat("a line\n", 50), nil)
		if j.Phase == agentproto.PhasePlan {
			call(agentproto.RoutePutPlan, "a plan", nil)
		} else {
			var stored agentproto.StateStored
			state := fmt.Sprintf(`{"version":4,"lineage":%q,"serial":%d}`, j.WorkspaceID, time.Now().UnixNano())
			if call(agentproto.RoutePutState, state, &stored) {
				c.mu.Lock()
				c.states[stored.StateVersionID] = state
				c.mu.Unlock()
			}
		}
		if random.IntN(20) > 0 {
			call(agentproto.RouteFinish, string(must(json.Marshal(agentproto.Result{Outcome: agentproto.Succeeded, HasChanges: true}))), nil)
		}
	}
}

// meddle plays a person. Many of their requests come too late, and are refused.
func (c *crowd) meddle(random *rand.Rand) {
	ask := func(method, path, body string, answer any) {
		c.ask(c.t.Context(), random, c.servers[0].Token, method+" /api/v2"+path, body, answer)
	}
	for step := range *crowdSteps {
		at := random.IntN(len(c.workspaces))
		id := c.workspaces[at]
		switch choice := random.IntN(10); {
		case choice < 3:
			ask("POST", "/runs", fmt.Sprintf(`{"data":{"relationships":{"workspace":{"data":{"id":%q}}}}}`, id), nil)
		case choice < 8:
			var runs struct{ Data []struct{ ID string } }
			ask("GET", "/workspaces/"+id+"/runs?page[size]=2", "", &runs)
			for _, run := range runs.Data {
				ask("POST", "/runs/"+run.ID+"/actions/"+[]string{"apply", "apply", "apply", "discard", "cancel"}[random.IntN(5)], "", nil)
			}
		case at < 2 && step > *crowdSteps/2:
			ask("DELETE", "/workspaces/"+id, "", nil)
		case choice == 8:
			ask("PATCH", "/workspaces/"+id, fmt.Sprintf(`{"data":{"attributes":{"execution-mode":"agent","agent-pool-id":%q}}}`, c.poolID), nil)
		default:
			ask("PATCH", "/workspaces/"+id, `{"data":{"attributes":{"execution-mode":"remote"}}}`, nil)
		}
	}
}
