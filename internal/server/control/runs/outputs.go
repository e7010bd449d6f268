package runs

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/loam-iac/loam/internal/format/tffile"
	"github.com/loam-iac/loam/internal/server/control/session"
	"github.com/loam-iac/loam/internal/server/model"
	"github.com/loam-iac/loam/internal/server/store"
)

// storeOutputs keeps hidden what the state before had to hide, for as long as its value stays. In the middle of an apply, and
// after one that failed, an output still holds the old secret when the resource that gave it away has the new one.
func storeOutputs(s *session.Session, version *model.StateVersion, file *tffile.State, previousID string) error {
	previous, err := s.Tx.OutputsOf(previousID)
	if err != nil {
		return err
	}
	hidden := map[string]*model.Output{}
	for _, output := range previous {
		if output.Undeclared {
			hidden[output.Name] = output
		}
	}
	for _, output := range model.OutputsOf(file, version.ID) {
		before := hidden[output.Name]
		switch {
		case before == nil:
		case !output.Sensitive && sameJSON(before.Value, output.Value):
			output.Sensitive, output.Undeclared = true, true
			output.Leftover = true
		case output.Sensitive && version.RunID == "":
			// No agent reports on a state that a person wrote, as by moving a resource, and that evaluates no output anew.
			output.Undeclared = true
		}
		if err := store.Outputs.Insert(s.Tx, output); err != nil {
			return err
		}
	}
	return nil
}

func sameJSON(a, b json.RawMessage) bool {
	compactA, errA := json.Marshal(a)
	compactB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(compactA, compactB)
}

// settleOutputs takes a job's word for which outputs it made sensitive. Once all have been evaluated anew, none is left over.
func settleOutputs(s *session.Session, version *model.StateVersion, undeclared []string, evaluatedAll bool) error {
	if len(undeclared) == 0 && !evaluatedAll {
		return nil
	}
	outputs, err := s.Tx.OutputsOf(version.ID)
	if err != nil {
		return err
	}
	for _, output := range outputs {
		switch {
		case output.Leftover && evaluatedAll:
			output.Sensitive, output.Undeclared = false, false
			output.Leftover = false
		case output.Sensitive && !output.Undeclared && slices.Contains(undeclared, output.Name):
			output.Undeclared = true
		default:
			continue
		}
		if err := store.Outputs.Update(s.Tx, output); err != nil {
			return err
		}
	}
	return nil
}
