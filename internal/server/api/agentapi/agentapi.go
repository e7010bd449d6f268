// Package agentapi serves the routes of package agentproto.
package agentapi

import (
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/loam-iac/loam/internal/format/recovery"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/dispatch"
	"github.com/loam-iac/loam/internal/server/control/pools"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
)

// Register adds the routes.
func Register(d door.Door) {
	for route, handle := range map[string]func(*door.Call) error{
		agentproto.RouteRegister:         register,
		agentproto.RouteClaim:            claim,
		agentproto.RouteDeregister:       deregister,
		agentproto.RouteHeartbeat:        heartbeat,
		agentproto.RouteGetConfiguration: download(dispatch.JobConfiguration),
		agentproto.RouteGetState:         download(dispatch.JobState),
		agentproto.RouteGetPlan:          download(dispatch.JobPlan),
		agentproto.RouteGetModules:       download(dispatch.JobModules),
		agentproto.RouteGetPolicies:      getPolicies,
		agentproto.RoutePutState:         putState,
		agentproto.RoutePutPlan:          putPlan,
		agentproto.RoutePutPlanJSON:      putPlanJSON,
		agentproto.RouteLog:              appendLog,
		agentproto.RouteProgress:         progress,
		agentproto.RouteFinish:           finish,
	} {
		d.Handle(agentproto.Prefix, route, handle)
	}
}

func register(c *door.Call) error {
	var registration agentproto.Registration
	if err := c.ReadJSON(&registration); err != nil {
		return err
	}
	address, _, _ := net.SplitHostPort(c.RemoteAddr)
	var agent *model.Agent
	if err := c.Update(func(s *session.Session) (err error) {
		agent, err = pools.RegisterAgent(s, registration, address)
		return err
	}); err != nil {
		return err
	}
	return c.WriteJSON(agentproto.Registered{AgentID: agent.ID, PoolID: agent.PoolID})
}

func claim(c *door.Call) error {
	// Until the body is read, the server does not notice a client that hangs up.
	if _, err := c.ReadBody(door.MaxBody); err != nil {
		return err
	}
	assignment, err := dispatch.Claim(c.Context(), c.Service, c.Caller, c.PathValue("agent"), agentproto.ClaimWaitSeconds*time.Second)
	if err != nil || assignment == nil {
		return c.NoContent(err)
	}
	job := jobOf(assignment)
	job.ExternalHost = strings.TrimPrefix(c.BaseURL, "https://")
	return c.WriteJSON(job)
}

func deregister(c *door.Call) error {
	return c.NoContent(c.Update(func(s *session.Session) error { return dispatch.DeregisterAgent(s, c.PathValue("agent")) }))
}

func heartbeat(c *door.Call) error {
	var beat agentproto.Heartbeat
	if err := c.ReadJSON(&beat); err != nil {
		return err
	}
	directive, err := dispatch.Heartbeat(c.Context(), c.Service, c.Caller, beat.Seen)
	if err != nil {
		return err
	}
	return c.WriteJSON(agentproto.Order{Directive: directive})
}

func download(find func(*session.Session) (*session.Content, error)) func(*door.Call) error {
	return func(c *door.Call) error { return c.Download("application/octet-stream", find) }
}

func getPolicies(c *door.Call) error {
	return download(func(s *session.Session) (*session.Content, error) {
		return dispatch.JobPolicies(s, c.PathValue("version"))
	})(c)
}

func putState(c *door.Call) error {
	version, err := dispatch.SaveJobState(c.Context(), c.Service, c.Caller, c.Upload())
	if err != nil {
		return err
	}
	return c.WriteJSON(agentproto.StateStored{StateVersionID: version.ID, Current: version.Status == model.StateFinalized})
}

func putPlan(c *door.Call) error {
	return c.NoContent(dispatch.SaveJobPlan(c.Context(), c.Service, c.Caller, c.Upload()))
}

func putPlanJSON(c *door.Call) error {
	return c.NoContent(dispatch.SaveJobPlanJSON(c.Context(), c.Service, c.Caller, c.Upload()))
}

func appendLog(c *door.Call) error {
	offset, err := strconv.ParseInt(c.URL.Query().Get("offset"), 10, 64)
	if err != nil {
		return model.Malformed("the query parameter offset must be a number")
	}
	text, err := c.ReadBody(agentproto.MaxLogChunk)
	if err != nil {
		return err
	}
	return c.NoContent(c.UpdateUnder(c.Caller.JobLock(), func(s *session.Session) error { return dispatch.AppendJobLog(s, offset, text) }))
}

func progress(c *door.Call) error {
	var report agentproto.Progress
	if err := c.ReadJSON(&report); err != nil {
		return err
	}
	var creations []*recovery.Creation
	for _, r := range report.Resources {
		if r.Action == "create" {
			creations = append(creations, &recovery.Creation{
				Address: r.Address, RemoteID: r.ID, Completed: r.Stage == agentproto.Completed, Failed: r.Stage == agentproto.Failed,
			})
		}
	}
	return c.NoContent(c.UpdateUnder(c.Caller.JobLock(), func(s *session.Session) error { return dispatch.ReportCreations(s, creations) }))
}

func finish(c *door.Call) error {
	if err := c.Caller.MustHoldJob(); err != nil {
		return err
	}
	var result agentproto.Result
	body, err := c.ReadBody(session.MaxState) // A component's result holds its outputs.
	if err == nil {
		err = door.Decode(body, &result)
	}
	if err != nil {
		return err
	}
	return c.NoContent(dispatch.FinishJob(c.Context(), c.Service, c.Caller, result))
}
