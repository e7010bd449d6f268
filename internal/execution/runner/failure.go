package runner

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

const (
	// maxDiagnostics keeps an error small enough for a status condition. The log has all of it.
	maxDiagnostics = 8 << 10
	// maxOutputKept is how much of a command's output is searched for diagnostics.
	maxOutputKept = 1 << 20
)

// Failure is an engine command that ended with an error.
type Failure struct {
	Command string
	Status  int
	// Diagnostics are the engine's own words, with secrets masked.
	Diagnostics string
}

func (f *Failure) Error() string {
	if f.Diagnostics == "" {
		return fmt.Sprintf("%s failed with exit status %d", f.Command, f.Status)
	}
	return fmt.Sprintf("%s failed: %s", f.Command, f.Diagnostics)
}

var firstError = regexp.MustCompile(`(?m)^(│ )?Error: `)

// diagnosticsIn returns plain output from its first error on, or else its last lines.
func diagnosticsIn(output string) string {
	if at := firstError.FindStringIndex(output); at != nil {
		return output[at[0]:]
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

// keepTail adds lines to kept, and drops the oldest whole lines beyond maxOutputKept.
func keepTail(kept *bytes.Buffer, lines []byte) {
	kept.Write(lines)
	if excess := kept.Len() - maxOutputKept; excess > 0 {
		kept.Next(excess)
		_, _ = kept.ReadBytes('\n')
	}
}

func shorten(text string) string {
	text = strings.TrimSpace(text)
	if len(text) <= maxDiagnostics {
		return text
	}
	return strings.ToValidUTF8(text[:maxDiagnostics], "") + "\n(The rest is in the log.)"
}
