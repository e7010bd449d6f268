package nativeapi

import (
	"strings"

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
	return c.NoContent(c.UpdateUnder(session.RootOf(runID), func(s *session.Session) error { return stacks.ApprovePlan(s, id) }))
}
