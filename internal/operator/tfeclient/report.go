package tfeclient

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"time"

	tfe "github.com/hashicorp/go-tfe"

	"github.com/loam-iac/loam/internal/protocol/loamapi"
)

const (
	logTimeout        = 30 * time.Second
	longestLogLine    = 4 << 20
	longestDiagnostic = 16 << 10
)

// decoration matches colours, and the frame that the engine draws around a diagnostic.
var decoration = regexp.MustCompile(`\x1b\[[0-9;]*m|[╷│╵]`)

// Report explains a run that errored. From a server other than loam's, it has only what the log says.
func (c *Client) Report(ctx context.Context, run *tfe.Run) (loamapi.RunReport, error) {
	if c.IsLoam() {
		return getJSON[loamapi.RunReport](ctx, c, loamapi.RouteRunReport, run.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	var log io.Reader
	var err error
	switch {
	case run.Apply != nil && run.StatusTimestamps != nil && !run.StatusTimestamps.ApplyingAt.IsZero():
		log, err = c.Applies.Logs(ctx, run.Apply.ID)
	case run.Plan != nil:
		log, err = c.Plans.Logs(ctx, run.Plan.ID)
	default:
		return loamapi.RunReport{}, nil
	}
	if err != nil {
		return loamapi.RunReport{}, err
	}
	text, err := diagnostics(log)
	return loamapi.RunReport{Error: text}, err
}

// diagnostics returns the errors in a log of JSON lines, or a plain log from its first error on.
func diagnostics(log io.Reader) (string, error) {
	var text strings.Builder
	lines := bufio.NewScanner(log)
	lines.Buffer(nil, longestLogLine)
	for plain := false; text.Len() < longestDiagnostic && lines.Scan(); {
		var entry logEntry
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Level != "" {
			if entry.Level == "error" {
				text.WriteString(entry.Message + "\n" + entry.Diagnostic.Detail + "\n")
			}
			continue
		}
		line := strings.TrimSpace(decoration.ReplaceAllString(lines.Text(), ""))
		if plain = plain || strings.HasPrefix(line, "Error:"); plain {
			text.WriteString(line + "\n")
		}
	}
	return strings.TrimSpace(text.String()), lines.Err()
}
