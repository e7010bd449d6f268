package control

import (
	"context"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/model"
	"github.com/loam-iac/loam/internal/store"
)

// maxComparedState is the most bytes in each of two states that the server decodes whole.
const maxComparedState = 32 << 20

// DiffStates compares two state versions of a workspace, without their secrets.
func (c *Service) DiffStates(ctx context.Context, caller Caller, workspaceID, fromID, toID string) (*tffile.Plan, error) {
	var contents [2]*Content
	var secrets, secretOutputs []string
	if err := c.View(ctx, caller, func(s *Session) error {
		for i, id := range []string{fromID, toID} {
			version, w, err := s.stateVersion(id, model.ReadState)
			switch {
			case err != nil:
				return err
			case w.ID != workspaceID:
				return store.StateVersions.NotFound()
			case version.Opaque:
				return model.Conflict("the engine encrypted state version %s, so the server cannot compare it", id)
			case version.Size > maxComparedState:
				return model.TooLarge("state to compare", maxComparedState)
			}
			if contents[i], err = s.content(version.BlobID); err != nil {
				return err
			}
		}
		w, err := s.workspace(workspaceID, model.ReadState)
		if err != nil {
			return err
		}
		outputs, err := s.tx.OutputsOf(w.CurrentStateID)
		if err != nil {
			return err
		}
		for _, output := range outputs {
			if output.Sensitive {
				secretOutputs = append(secretOutputs, output.Name)
			}
		}
		variables, err := s.mergedVariables(w, nil)
		for _, v := range variables {
			if v.Sensitive {
				secrets = append(secrets, v.Value)
			}
		}
		return err
	}); err != nil {
		return nil, err
	}
	var states [2][]byte
	for i, content := range contents {
		var err error
		if states[i], err = io.ReadAll(c.Open(ctx, content)); err != nil {
			return nil, err
		}
	}
	diff, err := tffile.DiffStates(states[0], states[1], secrets, secretOutputs)
	if err != nil {
		return nil, model.Conflict("%v", err)
	}
	return diff, nil
}
