package report

import (
	"context"
	"strings"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/api/v1alpha2"
	"github.com/loam-iac/loam/internal/format/plaintext"
)

const logCut = "(The start of this log is left out. The server has it.)\n"

// readLogs keeps the end of the log of each plan and apply that has begun.
func (m *maker) readLogs(ctx context.Context, parts []Part) {
	for _, part := range parts {
		room := longestLogs / 2 / len(parts)
		switch part.Plan.Status {
		case tfe.PlanRunning, tfe.PlanFinished, tfe.PlanErrored, tfe.PlanCanceled:
			m.readLog(ctx, part, v1alpha2.ReportKeyPlanLog, part.Plan.LogReadURL, room)
		}
		if run := part.Run; run.Apply == nil || run.StatusTimestamps == nil || run.StatusTimestamps.ApplyingAt.IsZero() {
			continue
		}
		apply, err := m.TFE.Applies.Read(ctx, part.Run.Apply.ID)
		if !m.lacks("the apply of "+part.RunID, err) {
			m.readLog(ctx, part, v1alpha2.ReportKeyApplyLog, apply.LogReadURL, room)
		}
	}
}

func (m *maker) readLog(ctx context.Context, part Part, key, url string, room int) {
	text, cut, err := m.TFE.LogTail(ctx, url, room)
	if m.lacks("the "+key+" of "+part.RunID, err) {
		return
	}
	// Spelling out what would steer a terminal takes room too.
	if text = plaintext.Clean(text); cut || len(text) > room {
		text = logCut + strings.ToValidUTF8(text[max(0, len(text)-room+len(logCut)):], "")
	}
	if part.Component != "" {
		key = v1alpha2.OutputKey(line(part.Component, longestName/2)) + "." + key
	}
	m.keep(key, text)
}
