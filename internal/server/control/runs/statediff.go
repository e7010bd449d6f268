package runs

import (
	"context"
	"io"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/internal/trusted"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/control/workspaces"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// maxComparedState is the most bytes in each of two states that the server decodes whole.
const maxComparedState = 32 << 20

// DiffStates compares two state versions of a workspace, without their secrets.
func DiffStates(ctx context.Context, c *session.Service, caller session.Caller, workspaceID, fromID, toID string) (*tffile.Plan, error) {
	var contents [2]*session.Content
	var secrets, secretOutputs []string
	if err := c.View(ctx, caller, func(s *session.Session) error {
		for i, id := range []string{fromID, toID} {
			version, w, err := session.InWorkspace(s, store.StateVersions, id, model.ReadState)
			switch {
			case err != nil:
				return err
			case w.ID != workspaceID:
				return store.StateVersions.NotFound()
			case version.Status == model.StateRemoved:
				return errRemoved(version)
			case version.Opaque:
				return model.Conflict("the engine encrypted state version %s, so the server cannot compare it", id)
			case version.Size > maxComparedState:
				return model.TooLarge("state to compare", maxComparedState)
			}
			if contents[i], err = s.Content(version.BlobID); err != nil {
				return err
			}
		}
		w, err := s.Workspace(workspaceID, model.ReadState)
		if err != nil {
			return err
		}
		outputs, err := s.Tx.OutputsOf(w.CurrentStateID)
		if err != nil {
			return err
		}
		for _, output := range outputs {
			if output.Sensitive {
				secretOutputs = append(secretOutputs, output.Name)
			}
		}
		variables, err := workspaces.MergedVariables(trusted.Of(s), w, nil)
		for _, v := range variables {
			if v.Sensitive {
				secrets = append(secrets, v.Value)
			}
		}
		return err
	}); err != nil {
		return nil, err
	}
	done, err := c.Decoding(ctx, contents[0].Size()+contents[1].Size())
	if err != nil {
		return nil, err
	}
	defer done()
	var states [2][]byte
	for i, content := range contents {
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
