package nativeapi

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/loam-iac/loam/internal/loamapi"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/server/door"
)

const keepAlive = loamapi.KeepAliveSeconds * time.Second

func events(c *door.Call) error {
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
		data, err := json.Marshal(loamapi.Event{
			Kind: loamapi.Kind(change.Kind), ID: change.ID, WorkspaceID: change.WorkspaceID, AgentPoolID: change.PoolID, Origin: change.Origin,
		})
		if err != nil {
			return err
		}
		return write("data: " + string(data))
	}
	err := c.Service.Watch(c.Context(), c.Caller, c.PathValue("org"), keepAlive, send, func() error { return write(":") })
	if err != nil && begun {
		return errors.Join(door.ErrAnswered, err)
	}
	return err
}
