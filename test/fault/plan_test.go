package fault

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/protocol/agentproto"
)

// plan is all that is random about a round.
type plan struct {
	round    int
	database database
	// inBucket is where new blobs go, and stack whether the round applies a Stack of two components in place of a Module.
	inBucket, stack bool
	// grows is whether the faults meet a workspace that has state already.
	grows       bool
	parallelism int
	// withSpare is whether a second agent joins after the first fault, so that two can be at work on one workspace.
	withSpare bool
	// lasts is whether the faults outlast hold, until the spare agent has made the Module Ready.
	lasts  bool
	moment moment
	// faults strike one after the other, gap apart, and are mended after hold.
	faults    []kind
	gap, hold time.Duration
	// server is the one to kill, and lag how late a slow link delivers.
	server int
	lag    time.Duration
}

// moment is when the first fault strikes. It is tied to the run's progress and not to the clock, so that a
// seed means the same on a slow machine.
type moment struct {
	// request is a pattern of method and path, and nth counts the requests that match it. Without one, nth counts
	// the resources that are made, and the fault strikes delay later.
	request string
	nth     int
	delay   time.Duration
	// answered is whether the server has carried the request out. Its answer is then lost.
	answered bool
}

const createWorkspace = "POST /api/v2/organizations/*/workspaces"

// requests are those that every round makes, in their order.
var requests = []moment{
	{request: createWorkspace, nth: 1},
	{request: "POST /api/v2/workspaces/*/configuration-versions", nth: 1},
	{request: "POST /api/v2/runs", nth: 1},
	{request: agentRoute(agentproto.RouteHeartbeat), nth: 1},
	{request: agentRoute(agentproto.RoutePutPlan), nth: 1},
	{request: agentRoute(agentproto.RouteFinish), nth: 1},
	{request: agentRoute(agentproto.RouteGetPlan), nth: 1},
	{request: agentRoute(agentproto.RouteProgress), nth: 1},
	{request: agentRoute(agentproto.RoutePutState), nth: 1},
	{request: agentRoute(agentproto.RouteFinish), nth: 2},
}

// operatorRequests is how many of the requests are the operator's.
const operatorRequests = 3

func agentRoute(route string) string { return strings.Replace(route, " ", " "+agentproto.Prefix, 1) }

// planRound takes the kinds in turn. Their first turn has one fault each, where it hurts most.
func planRound(seed uint64, round int) plan {
	random := rand.New(rand.NewPCG(seed, uint64(round)))
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(random.Int64N(limit.Milliseconds())) * time.Millisecond
	}
	first, firstTurn := kinds[(round-1)%len(kinds)], round <= len(kinds)
	p := plan{
		round: round, faults: []kind{first}, database: cmp.Or(first.needs, []database{postgres, postgres, sqlite}[random.IntN(3)]),
		parallelism: 1 + random.IntN(2), gap: upTo(time.Second), hold: upTo(2 * lease), server: random.IntN(2), lag: upTo(time.Second),
		moment: moment{nth: 1 + random.IntN(2), delay: upTo(300 * time.Millisecond)},
	}
	switch {
	case first.aimsAtOperator && (firstTurn || random.IntN(4) > 0):
		p.moment = requests[random.IntN(operatorRequests)]
	case !firstTurn && random.IntN(2) == 0:
		p.moment = requests[random.IntN(len(requests))]
	}
	p.moment.answered = random.IntN(2) == 0
	if firstTurn && first.firstBefore != "" {
		p.moment = moment{request: agentRoute(first.firstBefore), nth: 1}
	}
	p.grows = random.IntN(4) == 0 && p.moment.request != createWorkspace
	p.withSpare = random.IntN(2) == 0 || firstTurn
	second := kinds[random.IntN(len(kinds))]
	if !firstTurn && random.IntN(2) == 0 && second.name != first.name && cmp.Or(second.needs, p.database) == p.database {
		p.faults = append(p.faults, second)
	}
	p.lasts = p.withSpare && (firstTurn || random.IntN(3) > 0) &&
		!slices.ContainsFunc(p.faults, func(k kind) bool { return !k.sidelinesAgent })
	p.inBucket = random.IntN(3) == 0 || slices.ContainsFunc(p.faults, func(k kind) bool { return k.needsBucket })
	// A Stack is applied without the operator.
	p.stack = random.IntN(3) == 0 && !first.aimsAtOperator && !strings.Contains(p.moment.request, "/api/v2/")
	return p
}

func (p plan) String() string {
	text := fmt.Sprintf("on %s, %s: %s", p.database, p.moment, p.faults[0].name)
	for _, next := range p.faults[1:] {
		text += fmt.Sprintf(", and %s later %s", p.gap, next.name)
	}
	mended := "after " + p.hold.String()
	if p.lasts {
		mended = "once all is applied"
	}
	return text + fmt.Sprintf("; mended %s (Stack: %t, bucket: %t, earlier state: %t, parallelism: %d, spare agent: %t)",
		mended, p.stack, p.inBucket, p.grows, p.parallelism, p.withSpare)
}

func (m moment) String() string {
	switch {
	case m.request == "":
		return fmt.Sprintf("%s after resource %d is made", m.delay, m.nth)
	case m.answered:
		return fmt.Sprintf("at the answer to %s #%d", m.request, m.nth)
	}
	return fmt.Sprintf("before %s #%d", m.request, m.nth)
}
