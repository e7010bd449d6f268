package runner

import (
	"bytes"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/engine"
	"github.com/loam-iac/loam/internal/loamapi"
)

// messages gathers what a command prints under -json.
type messages struct {
	// leftOut are the types of message that have no text.
	leftOut []string
	changes loamapi.Changes
	// errs are the error diagnostics, and other is what was not JSON, such as a panic.
	errs, other bytes.Buffer
	// outputs is kept from the text, as only the state tells which of them hold a secret.
	outputs engine.Message
	// dumped is the state that the engine could write to no file.
	dumped []byte
}

func (a *messages) read(lines []byte, secrets *masker) (string, []Progress) {
	var text strings.Builder
	var steps []Progress
	for line := range bytes.Lines(lines) {
		m := engine.ParseMessage(line)
		if m.Type == "outputs" {
			a.outputs = m
		} else if !slices.Contains(a.leftOut, m.Type) {
			text.WriteString(m.Text())
		}
		switch stage := stages[m.Type]; {
		case stage != "":
			steps = append(steps, Progress{
				Address: secrets.maskAddress(m.Hook.Resource.Address), Action: m.Hook.Action, Stage: stage, ID: secrets.mask(m.Hook.ID),
			})
			if stage == Completed {
				countAction(&a.changes, m.Hook.Action)
			}
		case m.State != nil:
			a.dumped = m.State
		case m.Changes != nil:
			a.changes.Import = m.Changes.Import
		case m.IsError() && a.errs.Len() < maxOutputKept:
			a.errs.WriteString(m.Text())
		case m.Type == "":
			keepTail(&a.other, []byte(m.Text()))
		}
	}
	return text.String(), steps
}

func (a *messages) diagnostics() string {
	if a.errs.Len() > 0 {
		return a.errs.String()
	}
	return diagnosticsIn(a.other.String())
}
