package runner

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/loam-iac/loam/internal/format/tffile"
)

// planOutput takes what "plan" prints. That is lines of progress, an empty line, and then the changes and diagnostics.
type planOutput struct {
	run  *Run
	held strings.Builder
}

func (o *planOutput) add(lines []byte) {
	for line := range bytes.Lines(lines) {
		if o.held.Len() > 0 || len(bytes.TrimSpace(line)) == 0 {
			o.held.Write(line)
		} else {
			o.run.log(string(line))
		}
	}
}

var planSummary = regexp.MustCompile(`(?m)^Plan: .*\n`)

// diagnosticsPart returns a plan's output from its first warning or error on.
func diagnosticsPart(held string) string {
	if at := errorStart.FindStringIndex(held); at != nil {
		return "\n" + held[at[0]:]
	}
	return ""
}

// logFailedPlan leaves out the changes that the engine had come to, as nothing tells what is secret in them.
func (r *Run) logFailedPlan(held string) {
	if diagnostics := diagnosticsPart(held); diagnostics != "" {
		held = diagnostics
	}
	r.log(held)
}

// logPlan logs the engine's account of the changes if that hides all that the redacted plan does, and otherwise that plan.
func (r *Run) logPlan(held string, req PlanRequest) error {
	text, err := r.safeAccount(held, req)
	if err != nil {
		return err
	}
	_, _ = r.spec.Log.Write([]byte(text)) // A log that fails must not stop a run.
	return nil
}

func (r *Run) safeAccount(held string, req PlanRequest) (string, error) {
	file, err := os.Open(r.dir.planJSON())
	if err != nil {
		return "", err
	}
	defer file.Close()
	plan, err := tffile.ReadPlan(file)
	if err != nil {
		return "", fmt.Errorf("reading the plan's JSON: %w", err)
	}
	secrets := secretInputs(req.Variables, r.spec.Env)
	found := plan.Redact(func(variable string) bool { return slices.Contains(secrets, variable) })
	r.learnSecrets(found.Secrets)

	diagnostics := diagnosticsPart(held)
	account := strings.TrimSuffix(held, strings.TrimPrefix(diagnostics, "\n"))
	if found.BeyondMarks && !req.OmitDiff {
		account = fmt.Sprintf("\nloam describes these changes itself, as %s would show a secret.\n\n%s%s\n%s\n",
			r.engine.Name, plan.ResourcesText(), planSummary.FindString(account), plan.OutputsText())
	}
	return r.masker.maskGiven(account) + r.masker.mask(strings.TrimPrefix(diagnostics, "\n")), nil
}
