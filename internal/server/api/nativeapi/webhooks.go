package nativeapi

import (
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/control/vcs"
	"github.com/loam-iac/loam/internal/server/outbound/githost"
)

// maxWebhook is the most that GitHub sends.
const maxWebhook = 25 << 20

func receiveWebhook(c *door.Call) error {
	body, err := c.ReadBody(maxWebhook)
	if err != nil {
		return err
	}
	return c.NoContent(vcs.ReceiveWebhook(c.Context(), c.Service, c.PathValue("client"), githost.Webhook{Header: c.Header, Body: body}))
}
