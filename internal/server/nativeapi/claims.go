package nativeapi

import (
	"github.com/loam-iac/loam/internal/control"
	"github.com/loam-iac/loam/internal/loamapi"
	"github.com/loam-iac/loam/internal/server/door"
)

func claims(c *door.Call) error { return answer(c, "object", (*control.Session).OwnerClaims) }

func swapClaim(c *door.Call) error {
	var swap loamapi.ClaimSwap
	if err := c.ReadJSON(&swap); err != nil {
		return err
	}
	return c.NoContent(c.Update(func(s *control.Session) error {
		return s.SwapOwnerClaim(c.PathValue("object"), c.PathValue("role"), swap)
	}))
}
