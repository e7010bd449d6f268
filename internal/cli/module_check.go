package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/loam-iac/loam/internal/local/module"
	"github.com/loam-iac/loam/internal/protocol/check"
)

func newModuleCheckCommand() *cobra.Command {
	o := moduleOptions{resultOnly: true}
	var format string
	cmd := o.command("check", "Plan, and report what the checks in loam.yaml find; exit with 3 if one blocks",
		"check --format sarif > loam.sarif", 0,
		func(cmd *cobra.Command, s *module.Session) error {
			if s.Settings.Checks.IsZero() {
				return fmt.Errorf(`no checks are set; name them under "checks:" in %s`, filepath.Join(s.Dir, module.SettingsFile))
			}
			plan, err := s.Plan(cmd.Context(), module.Goal{Speculative: true})
			if err != nil {
				return err
			}
			if err := reportWriters[format](plan.Report, cmd.OutOrStdout()); err != nil || !plan.Report.Blocked() {
				return err
			}
			return checkBlocks
		})
	cmd.Flags().StringVar(&format, "format", "text", "text, json or sarif")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if o.asJSON {
			format = "json"
		}
		if reportWriters[format] == nil {
			return fmt.Errorf("--format is text, json or sarif, and not %q", format)
		}
		return nil
	}
	return cmd
}

var reportWriters = map[string]func(check.Report, io.Writer) error{
	"text": check.Report.WriteText, "json": check.Report.WriteJSON, "sarif": check.Report.WriteSARIF,
}
