package nativeapi

import (
	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/owners"
	"github.com/loam-iac/loam/internal/server/control/session"
)

func swapClaim(c *door.Call) error {
	var swap loamapi.ClaimSwap
	if err := c.ReadJSON(&swap); err != nil {
		return err
	}
	return c.NoContent(c.UpdateUnder(session.RootOf(c.PathValue("object")), func(s *session.Session) error {
		return owners.Swap(s, c.PathValue("object"), c.PathValue("role"), swap)
	}))
}
