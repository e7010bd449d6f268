package runner

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/execution/engine"
	"github.com/loam-iac/loam/internal/protocol/agentproto"
	"github.com/loam-iac/loam/internal/protocol/loamapi"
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
	// silenced are the resources, as a diagnostic names their blocks, whose provisioners were given a sensitive value.
	silenced []string
	// dumped is the state that the engine could write to no file.
	dumped []byte
}

func (a *messages) read(lines []byte, secrets *masker) (string, []agentproto.ResourceProgress) {
	var text strings.Builder
	var steps []agentproto.ResourceProgress
	for line := range bytes.Lines(lines) {
		m := engine.ParseMessage(line)
		a.hideSecretProvisioner(m)
		if m.Type == "outputs" {
			a.outputs = m
		} else if !slices.Contains(a.leftOut, m.Type) {
			text.WriteString(m.Text())
		}
		switch stage := stages[m.Type]; {
		case stage != "":
			steps = append(steps, agentproto.ResourceProgress{
				Address: secrets.maskAddress(m.Hook.Resource.Address), Action: m.Hook.Action, Stage: stage, ID: secrets.mask(m.Hook.ID),
			})
			if stage == agentproto.Completed {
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

var exitStatus = regexp.MustCompile(`': (exit status \d+)\. Output: `)

// hideSecretProvisioner cuts the error of a provisioner whose output the engine has suppressed, since that error quotes it after all.
func (a *messages) hideSecretProvisioner(m engine.Message) {
	if m.Type == "provision_progress" && strings.Contains(m.Summary, "(output suppressed due to ") {
		if block := fmt.Sprintf("resource %q %q", m.Hook.Resource.Type, m.Hook.Resource.Name); !slices.Contains(a.silenced, block) {
			a.silenced = append(a.silenced, block)
		}
	}
	d := m.Diagnostic
	if d == nil || !strings.HasSuffix(d.Summary, "provisioner error") || len(a.silenced) == 0 {
		return
	}
	// A block of a JSON file is named in another way, and may be any of them.
	if d.Snippet != nil && d.Snippet.Context != nil && strings.HasPrefix(*d.Snippet.Context, `resource "`) &&
		!slices.Contains(a.silenced, *d.Snippet.Context) {
		return
	}
	failed := "It failed."
	if status := exitStatus.FindStringSubmatch(d.Detail); status != nil {
		failed = "It failed with " + status[1] + "."
	}
	d.Detail = failed + " Its command and its output are not shown, since it was given a secret."
}

func (a *messages) diagnostics() string {
	if a.errs.Len() > 0 {
		return a.errs.String()
	}
	return diagnosticsIn(a.other.String())
}
