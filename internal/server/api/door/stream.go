package door

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/model"
)

const keepAlive = loamapi.KeepAliveSeconds * time.Second

// StreamChanges answers with a server-sent event for each change in an organization. It leaves out those that describe gives no data for.
func (c *Call) StreamChanges(organization string, describe func(model.Change) ([]byte, error)) error {
	stream, begun := http.NewResponseController(c.Response), false
	write := func(text string) error {
		if !begun {
			begun = true
			c.Response.Header().Set("Content-Type", "text/event-stream")
			c.Response.Header().Set("X-Accel-Buffering", "no")
		}
		// A reader that has stalled is dropped. The deadline also covers the wait for the next write.
		if err := stream.SetWriteDeadline(time.Now().Add(3 * keepAlive)); err != nil {
			return err
		}
		if _, err := io.WriteString(c.Response, text+"\n\n"); err != nil {
			return err
		}
		return stream.Flush()
	}
	send := func(change model.Change) error {
		data, err := describe(change)
		if err != nil || data == nil {
			return err
		}
		return write("data: " + string(data))
	}
	err := c.Service.Watch(c.Context(), c.Caller, organization, keepAlive, send, func() error { return write(":") })
	if err != nil && begun {
		return errors.Join(ErrAnswered, err)
	}
	return err
}
