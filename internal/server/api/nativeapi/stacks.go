package nativeapi

import (
	"strings"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/stacks"
	"github.com/loam-iac/loam/internal/server/model"
)

func approvePlan(c *door.Call) error {
	id := c.PathValue("plan")
	runID, _, namesRound := strings.Cut(id, ".")
	if !namesRound {
		return model.Invalid("", "a plan's id is its deployment run's, a dot and the number of its round")
	}
	var approval loamapi.Approval
	if err := c.ReadJSON(&approval); err != nil {
		return err
	}
	approve := func(s *session.Session) error { return stacks.ApprovePlanFor(s, id, approval) }
	return c.NoContent(c.UpdateUnder(session.RootOf(runID), approve))
}

func cancelConfiguration(c *door.Call) error {
	return c.NoContent(c.Update(func(s *session.Session) error { return stacks.CancelConfiguration(s, c.PathValue("configuration")) }))
}
