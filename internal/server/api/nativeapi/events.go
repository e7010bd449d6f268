package nativeapi

import (
	"encoding/json"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
	"github.com/loam-iac/loam/internal/server/api/door"
	"github.com/loam-iac/loam/internal/server/model"
)

func events(c *door.Call) error {
	return c.StreamChanges(c.PathValue("org"), func(change model.Change) ([]byte, error) {
		return json.Marshal(loamapi.Event{
			Kind: loamapi.Kind(change.Kind), ID: change.ID, WorkspaceID: change.WorkspaceID, AgentPoolID: change.PoolID, Origin: change.Origin,
		})
	})
}
